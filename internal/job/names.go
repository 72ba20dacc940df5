package job

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/fault"
)

// Limits on a Naming.
const (
	MaxNameBytes = 200 // of a name, and of a tag
	MaxTags      = 32
)

// Naming is what a caller calls a model. Either part may be empty.
//
// The models of one owner that share a name are its versions. Each gets the number after the highest as it is
// stored, so their order does not depend on any clock. The name stands for the highest that has not expired.
type Naming struct {
	Name string   `cbor:"Name,omitzero"`
	Tags []string `cbor:"Tags,omitzero"` // distinct
}

// IsZero reports whether there is neither a name nor a tag.
func (n Naming) IsZero() bool { return n.Name == "" && len(n.Tags) == 0 }

// Renaming changes a Naming. A nil field keeps that part, and an empty one removes it.
type Renaming struct {
	Name *string
	Tags []string
}

// Apply returns n as changed. A tag that is repeated counts once.
func (r Renaming) Apply(n Naming) Naming {
	if r.Name != nil {
		n.Name = *r.Name
	}
	if r.Tags != nil {
		n.Tags = nil
	}
	for _, tag := range r.Tags {
		if !slices.Contains(n.Tags, tag) {
			n.Tags = append(n.Tags, tag)
		}
	}
	return n
}

// Check refuses a name or tags that no model may have.
func (r Renaming) Check() error {
	if len(r.Tags) > MaxTags {
		return fault.Errorf(fault.InvalidField, "tags has %d entries, and a model may have %d", len(r.Tags), MaxTags)
	}
	for _, tag := range r.Tags {
		if err := CheckTag(tag); err != nil {
			return err
		}
	}
	if r.Name == nil || *r.Name == "" {
		return nil
	}
	return CheckName(*r.Name)
}

// CheckName refuses what cannot be a name, which must be able to take an id's place in a path.
func CheckName(name string) error {
	switch _, isID := ParseID(name); {
	case isID:
		return fault.Errorf(fault.InvalidField, "the name %q would be taken for an id", name)
	case name == "." || name == "..":
		return fault.Errorf(fault.InvalidField, "the name %q cannot be part of a path", name)
	}
	return checkText("name", name)
}

// CheckTag refuses what cannot be a tag.
func CheckTag(tag string) error { return checkText("tag", tag) }

func checkText(kind, text string) error {
	switch {
	case text == "":
		return fault.Errorf(fault.InvalidField, "a %s cannot be empty", kind)
	case len(text) > MaxNameBytes:
		return fault.Errorf(fault.InvalidField, "the %s that begins %.40q has %d bytes, and may have %d", kind, text, len(text), MaxNameBytes)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return fault.Errorf(fault.InvalidField, "the %s %q must be UTF-8 with no control characters", kind, text)
	}
	return nil
}

// ParseID reports whether a reference to a model is its id, in any of a UUID's spellings. If not, it is a name.
func ParseID(reference string) (id uuid.UUID, isID bool) {
	if uuid.Validate(reference) != nil { // Parse alone takes any two bytes for the braces around an id
		return uuid.Nil, false
	}
	return uuid.MustParse(reference), true
}
