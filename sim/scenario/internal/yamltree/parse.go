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
	"github.com/escrowsim/escrowsim/sim/scenario/internal/input"
)

const syntaxRemedy = "check the indentation, brackets, quotes and the space after each colon, here and just before"

var slashComment = regexp.MustCompile(`(?m)^[ \t]*// `)

// Parse reads one document, whose lines end in \n. The root is nil if the
// mistakes leave nothing that is worth reading further.
func Parse(text string) (root *Node, mistakes []*input.Mistake) {
	body, mistake := parseDocument(text)
	if mistake != nil {
		return nil, []*input.Mistake{mistake}
	}
	b := builder{anchors: map[string]*Node{}}
	root = b.build(body, &token.Token{Position: &token.Position{Line: 1, Column: 1}})
	if b.hopeless {
		root = nil
	}
	return root, b.mistakes
}

func parseDocument(text string) (body ast.Node, mistake *input.Mistake) {
	defer func() {
		if recover() != nil { // the library indexes past the end of some malformed input
			body, mistake = nil, input.Wrong("this is not valid YAML", "check the indentation, brackets and quotes")
		}
	}()
	tokens := lexer.Tokenize(text)
	if mistake := checkLimits(tokens); mistake != nil {
		return nil, mistake
	}
	if tokens, mistake = onlyDocument(tokens); mistake != nil {
		return nil, mistake
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		if at := slashComment.FindStringIndex(text); at != nil {
			return nil, input.Wrong("not valid YAML: a comment starts with // here", "start it with #").At(1+strings.Count(text[:at[1]], "\n"), 1)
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
func onlyDocument(all token.Tokens) (document token.Tokens, mistake *input.Mistake) {
	ended, directiveLine := false, 0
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

func secondDocument(at *token.Token) *input.Mistake {
	return wrongAt(at, "a second document starts here", "keep one scenario in a file")
}

func syntaxMistake(err error) *input.Mistake {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok {
		return input.Wrong("not valid YAML: "+err.Error(), syntaxRemedy)
	}
	if strings.Contains(syntax.GetMessage(), "'\t'") {
		return wrongAt(syntax.GetToken(), "not valid YAML: a tab stands here", "indent with spaces")
	}
	if strings.Contains(syntax.GetMessage(), "'`'") {
		return wrongAt(syntax.GetToken(), "not valid YAML: a backtick stands here", "remove the code fence, or put the text in quotes")
	}
	message := strings.Join(strings.Fields(wording.Shorten(syntax.GetMessage(), 120)), " ")
	return wrongAt(syntax.GetToken(), "not valid YAML: "+message, syntaxRemedy)
}

func wrongAt(t *token.Token, cause, remedy string) *input.Mistake {
	if t == nil || t.Position == nil {
		return input.Wrong(cause, remedy)
	}
	return input.Wrong(cause, remedy).At(t.Position.Line, t.Position.Column)
}
