package journal

import (
	"encoding/binary"
	"reflect"
	"time"
)

// The index holds an event as the values of its fields, in order, as varints and counted strings.
// Judging losses reads thousands of events, and as JSON that took longer than all the rest.
// So indexVersion has to go up when Event's fields change.

var timeType = reflect.TypeFor[time.Time]()

func frameEvent(e *Event) []byte { return frame(nil, appendValue(nil, reflect.ValueOf(e).Elem())) }

func appendValue(b []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case v.CanInt():
		return binary.AppendVarint(b, v.Int())
	case v.CanUint():
		return binary.AppendVarint(b, int64(v.Uint()))
	case kind == reflect.Bool && v.Bool():
		return binary.AppendVarint(b, 1)
	case kind == reflect.Bool:
		return binary.AppendVarint(b, 0)
	case kind == reflect.String:
		return append(binary.AppendVarint(b, int64(v.Len())), v.String()...)
	case kind == reflect.Slice:
		b = binary.AppendVarint(b, int64(v.Len()))
		for i := range v.Len() {
			b = appendValue(b, v.Index(i))
		}
	case v.Type() == timeType:
		t, _ := reflect.TypeAssert[time.Time](v)
		return binary.AppendVarint(binary.AppendVarint(b, t.Unix()), int64(t.Nanosecond()))
	default:
		for i := range v.NumField() {
			b = appendValue(b, v.Field(i))
		}
	}
	return b
}

func unframeEvent(line []byte) (Event, error) {
	body, err := unframe(line)
	var e Event
	r := valueReader{rest: body}
	if r.read(reflect.ValueOf(&e).Elem()); err != nil || r.bad || len(r.rest) > 0 {
		return Event{}, errBadLine
	}
	return e, nil
}

type valueReader struct {
	rest []byte
	bad  bool
}

func (r *valueReader) number() int64 {
	n, size := binary.Varint(r.rest)
	r.rest, r.bad = r.rest[max(size, 0):], r.bad || size <= 0
	return n
}

// count reads a length. Whatever is counted takes at least a byte.
func (r *valueReader) count() int {
	if n := r.number(); n >= 0 && n <= int64(len(r.rest)) {
		return int(n)
	}
	r.bad = true
	return 0
}

func (r *valueReader) read(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanInt():
		v.SetInt(r.number())
	case v.CanUint():
		v.SetUint(uint64(r.number()))
	case kind == reflect.Bool:
		v.SetBool(r.number() != 0)
	case kind == reflect.String:
		length := r.count()
		v.SetString(string(r.rest[:length]))
		r.rest = r.rest[length:]
	case kind == reflect.Slice:
		length := r.count()
		v.Grow(length)
		v.SetLen(length)
		for i := range length {
			r.read(v.Index(i))
		}
	case v.Type() == timeType:
		if t := time.Unix(r.number(), r.number()); !t.IsZero() {
			field, _ := reflect.TypeAssert[*time.Time](v.Addr())
			*field = t
		}
	default:
		for i := range v.NumField() {
			r.read(v.Field(i))
		}
	}
}
