package dataset

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hmmd/hmmd/internal/fault"
)

// cursor is a position in JSON text.
type cursor struct {
	text []byte
	at   int
}

// peek skips white space and returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.at < len(c.text); c.at++ {
		if b := c.text[c.at]; b > ' ' || b != ' ' && b != '\n' && b != '\r' && b != '\t' {
			return b
		}
	}
	return 0
}

// take consumes b if it comes next.
func (c *cursor) take(b byte) bool {
	if c.peek() != b {
		return false
	}
	c.at++
	return true
}

// word consumes a literal such as null if it is at the cursor.
func (c *cursor) word(literal string) bool {
	if end := c.at + len(literal); end <= len(c.text) && string(c.text[c.at:end]) == literal {
		c.at = end
		return true
	}
	return false
}

// quoted consumes the string at the cursor and returns its text.
func (c *cursor) quoted() ([]byte, bool) {
	from := c.at
	if !c.skipString() {
		return nil, false
	}
	inner := c.text[from+1 : c.at-1]
	for _, b := range inner {
		if b < ' ' || b == '\\' || b >= 128 {
			text, err := jsontext.AppendUnquote(nil, c.text[from:c.at])
			return text, err == nil
		}
	}
	return inner, true
}

func (c *cursor) skipString() bool {
	for c.at++; ; {
		length := bytes.IndexByte(c.text[c.at:], '"')
		if length < 0 {
			return false
		}
		part := c.text[c.at : c.at+length]
		c.at += length + 1
		if backslashes := length - len(bytes.TrimRight(part, `\`)); backslashes%2 == 0 {
			return true
		}
	}
}

func (c *cursor) skipValue() bool {
	switch c.peek() {
	case '"':
		return c.skipString()
	case '[':
		return c.skipList()
	}
	value, err := jsontext.NewDecoder(bytes.NewBuffer(c.text[c.at:])).ReadValue()
	c.at += len(value)
	return err == nil
}

// skipList passes a list that is a member of an object. The next member begins with a quote, so it is enough
// to balance the brackets between strings, which vector instructions do far faster than a loop over bytes.
func (c *cursor) skipList() bool {
	for depth := 0; ; {
		plain, _, quote := bytes.Cut(c.text[c.at:], []byte(`"`))
		depth += bytes.Count(plain, []byte("[")) - bytes.Count(plain, []byte("]"))
		if depth <= 0 {
			c.at += bytes.LastIndexByte(plain, ']') + 1
			return true
		}
		c.at += len(plain)
		if !quote || !c.skipString() {
			return false
		}
	}
}

func (c *cursor) endList() error {
	if !c.take(']') {
		return c.unexpected("a comma or ]")
	}
	return nil
}

// end refuses any text that is left.
func (c *cursor) end() error {
	if c.at < len(c.text) {
		return c.unexpected("the end of the list")
	}
	return nil
}

func (c *cursor) unexpected(wanted string) error {
	return fault.Errorf(Malformed, "invalid JSON: expected %s at %.12q", wanted, c.text[c.at:min(c.at+48, len(c.text))])
}
