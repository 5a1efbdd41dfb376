package wire

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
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
	empty := encode(&Message{Header: Header{Born: 1}})
	bad := [][]byte{
		append(whole, 0),
		encode(&Message{Header: Header{Born: 1, From: Session{ID: -1}}}),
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
	for _, version := range []byte{encodingVersion - 1, encodingVersion + 1} {
		_, err := decode(append([]byte{version}, whole[1:]...))
		if err == nil || !strings.Contains(err.Error(), fmt.Sprint("has version ", version)) {
			t.Errorf("version %d gave %v", version, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encode(nonzero.New[Message]()))
	f.Add(encode(&Message{Header: Header{Born: 1}}))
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

func TestAGroupOfFieldsThatAreAllZeroIsLeftOut(t *testing.T) {
	m := nonzero.New[Message]()
	for _, empty := range []func(){
		func() { m.Ask = Ask{} },
		func() { m.Supply, m.Advert.Seen = Supply{}, Seen{} },
	} {
		longer := encode(m)
		empty()
		shorter := encode(m)
		if got, err := decode(shorter); len(shorter) > len(longer)-8 || err != nil || !m.Equal(got) {
			t.Errorf("%d bytes became %d, and %+v came back as %+v, %v", len(longer), len(shorter), m, got, err)
		}
	}
}

// Whether a group is written depends on all its fields, and a field's size on its every bit.
func TestAnyOneFieldSurvivesAndIsSized(t *testing.T) {
	m := &Message{}
	check := func() {
		data := encode(m)
		if size := (Codec{}).MessageSize(new(varint.Coder), m); size != len(data) {
			t.Fatalf("%+v has %d bytes, and is sized at %d", m, len(data), size)
		}
		if got, err := decode(data); err == nil && !m.Equal(got) {
			t.Fatalf("%+v came back as %+v", m, got)
		}
	}
	m.Born = 1
	varyEachField(reflect.ValueOf(&m.Header).Elem(), check)
	m = nonzero.New[Message]()
	varyEachField(reflect.ValueOf(&m.Cells[0]).Elem(), check)
}

// varyEachField sets one field at a time, to the values on either side of each power of two.
func varyEachField(v reflect.Value, check func()) {
	before := reflect.ValueOf(v.Interface())
	defer v.Set(before)
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			varyEachField(field, check)
		}
	case reflect.Bool:
		v.SetBool(true)
		check()
	default:
		for bit := range 64 {
			for _, value := range []int64{1 << bit, 1<<bit - 1, -1 << bit, -1<<bit - 1} {
				v.Set(reflect.ValueOf(value).Convert(v.Type()))
				check()
			}
		}
	}
}
