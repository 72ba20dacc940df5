package input

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input/decimal"
)

// cursor is a position in JSON text.
type cursor struct {
	text []byte
	at   int
}

func skipSpace(text []byte, at int) int {
	const spaces uint64 = 1<<' ' | 1<<'\n' | 1<<'\r' | 1<<'\t'
	for at < len(text) && text[at] <= ' ' && spaces>>(text[at]%64)&1 != 0 {
		at++
	}
	return at
}

// after returns the position after b, if b comes next but for white space, and otherwise −1.
func after(b byte, text []byte, at int) int {
	at = skipSpace(text, at)
	if at < len(text) && text[at] == b {
		return at + 1
	}
	return -1
}

// peek skips white space and returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	c.at = skipSpace(c.text, c.at)
	if c.at < len(c.text) {
		return c.text[c.at]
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

// maxToken is the most bytes in a number, a symbol or a name, so that a copy of one needs no reservation.
const maxToken = decimal.MaxBytes

// quoted consumes the string at the cursor, if it has at most so many bytes, and returns its text.
func (c *cursor) quoted(maxBytes int) ([]byte, bool) {
	from := c.at
	if !c.skipString() || c.at-from-len(`""`) > maxBytes {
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
	return c.skipSlowly()
}

// members consumes an object. It calls value with each name, which must consume the value or report false.
func (c *cursor) members(value func(name []byte) bool) bool {
	if !c.take('{') {
		return false
	}
	for more := c.peek() != '}'; more; more = c.take(',') {
		if c.peek() != '"' {
			return false
		}
		if name, ok := c.quoted(maxToken); !ok || !c.take(':') || !value(name) {
			return false
		}
	}
	return c.take('}')
}

func (c *cursor) skipSlowly() bool {
	value, err := jsontext.NewDecoder(bytes.NewBuffer(c.text[c.at:]), jsontext.AllowDuplicateNames(true)).ReadValue() // which keeps no names
	c.at += len(value)
	return err == nil
}

// skipList passes a list that is a member of an object. It ends at the last bracket before the next member's
// name, so it is enough to look for quotes, which vector instructions do far faster than a loop over bytes.
func (c *cursor) skipList() bool {
	for from := c.at; ; {
		plain, _, quote := bytes.Cut(c.text[c.at:], []byte(`"`))
		c.at += len(plain)
		list := c.text[from:c.at]
		if quote && !c.skipString() {
			return false
		}
		if quote && c.peek() != ':' {
			continue
		}
		c.at = from
		if bytes.HasSuffix(bytes.TrimSpace(list), []byte("{")) { // the name is within the list
			return c.skipSlowly()
		}
		c.at += bytes.LastIndexByte(list, ']') + 1
		return c.at > from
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
