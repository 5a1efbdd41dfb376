package wire

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/testutil/nonzero"
)

func TestEveryFieldSurvivesEncoding(t *testing.T) {
	sent := nonzero.New[Message]()
	got, err := Decode(sent.Encode())
	if err != nil || !reflect.DeepEqual(got, sent) {
		t.Fatalf("sent %+v\ngot  %+v, %v\nList each field in Message.code.", sent, got, err)
	}
}

func TestDecodeRefusesWhatEncodeDidNotWrite(t *testing.T) {
	whole := nonzero.New[Message]().Encode()
	empty := new(Message).Encode()
	bad := [][]byte{
		append(whole, 0),
		(&Message{From: Session{ID: -1}}).Encode(),
		append(empty[:len(empty)-1], 0xfe, 0xff, 0xff, 0xff, 0x07), // a billion cells
	}
	for size := range whole {
		bad = append(bad, whole[:size])
	}
	for _, data := range bad {
		if m, err := Decode(data); !errors.Is(err, ErrEncoding) {
			t.Errorf("%x gave %+v, %v", data, m, err)
		}
	}
	if _, err := Decode(append([]byte{2}, whole[1:]...)); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("a later version gave %v", err)
	}
}
