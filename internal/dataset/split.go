package dataset

import "bytes"

// JSON is the members of a JSON body that have an entry for each row, located but not yet read.
type JSON struct {
	data, validation source
	labels           []byte
}

// source is the text of one sequence, or of a list of them.
type source struct{ one, many []byte }

func (s source) given() bool { return s.one != nil || s.many != nil }

// member is where a member's text is kept, or nil if it is not one that is lifted.
func (j *JSON) member(name []byte) *[]byte {
	switch string(name) {
	case "observations":
		return &j.data.one
	case "sequences":
		return &j.data.many
	case "validation_observations":
		return &j.validation.one
	case "validation_sequences":
		return &j.validation.many
	case "labels":
		return &j.labels
	}
	return nil
}

// SplitJSON lifts the observations and labels out of a JSON object, so that no JSON library has to
// read them. The remainder has null in their place. It validates nothing: at any surprise it stops,
// and leaves the error to whoever decodes the remainder.
func SplitJSON(body []byte) (lifted JSON, remainder []byte) {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	c, copied := cursor{text: body}, 0
	for more := c.take('{'); more && c.peek() == '"'; more = c.take(',') {
		name, ok := c.quoted()
		if !ok || !c.take(':') {
			break
		}
		field := lifted.member(name)
		c.peek()
		from := c.at
		if !c.skipValue() {
			break
		}
		if value := body[from:c.at]; field != nil && string(value) != "null" {
			*field = value
			remainder = append(append(remainder, body[copied:from]...), "null"...)
			copied = c.at
		}
	}
	if copied == 0 {
		return lifted, body
	}
	return lifted, append(remainder, body[copied:]...)
}
