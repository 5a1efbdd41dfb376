package wire

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/testutil/nonzero"
)

var decode = Codec{}.DecodeMessage

func encode(m *Message) []byte {
	data, _ := Codec{}.AppendMessage(nil, m)
	return data
}

func TestEveryFieldSurvivesEncoding(t *testing.T) {
	sent := nonzero.New[Message]()
	got, err := decode(encode(sent))
	if err != nil || !reflect.DeepEqual(got, sent) {
		t.Fatalf("sent %+v\ngot  %+v, %v\nList each field in Message.Code.", sent, got, err)
	}
}

func TestDecodeRefusesWhatEncodeDidNotWrite(t *testing.T) {
	whole := encode(nonzero.New[Message]())
	empty := encode(new(Message))
	bad := [][]byte{
		append(whole, 0),
		encode(&Message{Header: Header{From: Session{ID: -1}}}),
		append(empty[:len(empty)-1], 0xfe, 0xff, 0xff, 0xff, 0x07), // a billion cells
	}
	for size := range whole {
		bad = append(bad, whole[:size])
	}
	for _, data := range bad {
		if m, err := decode(data); !errors.Is(err, ErrEncoding) {
			t.Errorf("%x gave %+v, %v", data, m, err)
		}
	}
	if _, err := decode(append([]byte{4}, whole[1:]...)); err == nil || !strings.Contains(err.Error(), "version 4") {
		t.Errorf("a later version gave %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encode(nonzero.New[Message]()))
	f.Add(encode(new(Message)))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := decode(data)
		if err != nil {
			return
		}
		if again, err := decode(encode(m.(*Message))); err != nil || !m.(*Message).Equal(again) {
			t.Errorf("%+v came back as %+v, %v", m, again, err)
		}
	})
}

func TestAMessageTakesTheEarliestVersionThatHoldsIt(t *testing.T) {
	m := nonzero.New[Message]()
	latest := encode(m)
	m.Supply, m.Advert.Seen = Supply{}, Seen{}
	earlier := encode(m)
	if got, err := decode(earlier); latest[0] != 3 || earlier[0] != 2 || err != nil || !m.Equal(got) {
		t.Errorf("the versions are %d and %d, and %+v came back as %+v, %v", latest[0], earlier[0], m, got, err)
	}
}
