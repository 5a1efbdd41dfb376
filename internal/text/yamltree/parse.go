package yamltree

import (
	"errors"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

const syntaxRemedy = "check the indentation, brackets, quotes and the space after each colon, here and just before"

var slashComment = regexp.MustCompile(`(?m)^[ \t]*// `)

var codeFence = regexp.MustCompile("(?m)^[ \t]*(```|~~~)")

// plainSpacing also mends the no-break spaces that come with text from a web page.
var plainSpacing = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")

// Plain returns text with the spaces and the line ends that [Parse] expects.
func Plain(text string) string { return plainSpacing.Replace(text) }

// Parse reads one document of [Plain] text. vet, unless it is nil, may refuse any scalar.
// The root is nil if the mistakes leave nothing that is worth reading further.
func Parse(text string, vet func(scalar string) *wording.Mistake) (root *Node, mistakes []*wording.Mistake) {
	b := builder{vet: vet}
	root = b.read(text)
	return root, b.mistakes
}

func (b *builder) read(text string) *Node {
	body, mistake := b.parse(text)
	if mistake != nil {
		b.mistakes = append(b.mistakes, mistake)
		return nil
	}
	b.anchors = map[string]anchored{}
	root := b.build(body, &token.Token{Position: &token.Position{Line: 1, Column: 1}})
	if b.hopeless {
		return nil
	}
	return root
}

func (b *builder) parse(text string) (body ast.Node, mistake *wording.Mistake) {
	defer func() {
		if recover() != nil { // the library indexes past the end of some malformed input
			body = nil
			mistake = wording.Wrong("this is not valid YAML", "check the indentation, brackets and quotes")
		}
	}()
	b.tokens = lexer.Tokenize(text)
	if mistake := checkLimits(b.tokens); mistake != nil {
		return nil, mistake
	}
	tokens, mistake := onlyDocument(b.tokens)
	if mistake != nil {
		return nil, mistake
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		if at := slashComment.FindStringIndex(text); at != nil {
			return nil, wording.Wrong("not valid YAML: a comment starts with // here", "start it with #").At(1+strings.Count(text[:at[1]], "\n"), 1)
		}
		if at := codeFence.FindStringIndex(text); at != nil {
			return nil, wording.Wrong("not valid YAML: a code fence stands here", "remove the fence, and any text around it").At(1+strings.Count(text[:at[1]], "\n"), 1)
		}
		return nil, syntaxMistake(err)
	}
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, secondDocument(document.Body.GetToken())
		}
		body = document.Body
	}
	return body, nil
}

// onlyDocument returns the tokens of the one document that is not empty. The library's
// parser drops all that follows two --- in a row.
func onlyDocument(all token.Tokens) (document token.Tokens, mistake *wording.Mistake) {
	ended := false
	directiveLine := 0
	for _, t := range all {
		switch {
		case t.Type == token.DirectiveType && (document == nil || ended):
			directiveLine = t.Position.Line
		case t.Type == token.CommentType || t.Position.Line == directiveLine:
		case t.Type == token.DocumentHeaderType || t.Type == token.DocumentEndType:
			ended = document != nil
		case ended:
			return nil, secondDocument(t)
		default:
			document = append(document, t)
		}
	}
	return document, nil
}

func secondDocument(at *token.Token) *wording.Mistake {
	return wrongAt(at, "a second document starts here", "keep one in a file")
}

func syntaxMistake(err error) *wording.Mistake {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok {
		return wording.Wrong("not valid YAML: "+err.Error(), syntaxRemedy)
	}
	if strings.Contains(syntax.GetMessage(), "'\t'") {
		return wrongAt(syntax.GetToken(), "not valid YAML: a tab stands here", "indent with spaces")
	}
	if strings.Contains(syntax.GetMessage(), "'`'") {
		return wrongAt(syntax.GetToken(), "not valid YAML: a backtick stands here", "remove it, or put the text in quotes")
	}
	message := strings.Join(strings.Fields(wording.Shorten(syntax.GetMessage(), 120)), " ")
	return wrongAt(syntax.GetToken(), "not valid YAML: "+message, syntaxRemedy)
}

func wrongAt(t *token.Token, cause, remedy string) *wording.Mistake {
	if t == nil || t.Position == nil {
		return wording.Wrong(cause, remedy)
	}
	return wording.Wrong(cause, remedy).At(t.Position.Line, t.Position.Column)
}
