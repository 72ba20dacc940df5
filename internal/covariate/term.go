// Package covariate turns the terms of a regression, such as "temp", "temp^2" or "cycle(hour/24)", into columns of numbers.
//
// A variable is a column of the caller's data. A term is a product of factors, each a function of one variable. A term has one
// or more features, and each feature gets a slope. A Formula is the terms with what was learned of their variables from the training
// data, and a Design computes its features.
package covariate

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hmmd/hmmd/internal/fault"
)

// The fields of a request, and of a model, that hold terms.
const (
	OfTransitions = "transition_covariates"
	OfEmissions   = "emission_covariates"
)

// Limits on a formula. The cost of an update grows with the square of the features.
const (
	MaxFeatures   = 100
	maxTermLength = 1 << 10
	maxPower      = 9
)

// factor is one function of one variable.
type factor struct {
	name        string
	power       int     // 1 unless the variable is raised to one
	period      float64 // of a cycle, or 0
	categorical bool    // its values are categories, even if they are numbers
}

// needsNumbers reports whether the factor makes no sense of text.
func (f factor) needsNumbers() bool { return f.power > 1 || f.period > 0 }

type term []factor

// A name in backticks may hold any other character.
const namePattern = "\\s*(`[^`]+`|[^`]+?)\\s*"

var (
	factorText  = regexp.MustCompile("(?:`[^`]*`|[^:`])*(?::|$)")
	cycleText   = regexp.MustCompile(`^cycle\(` + namePattern + `/\s*([^/\s]+)\s*\)$`)
	levelsText  = regexp.MustCompile(`^factor\(` + namePattern + `\)$`)
	powerText   = regexp.MustCompile(`^` + namePattern + `\^\s*(\S+)$`)
	plainText   = regexp.MustCompile(`^` + namePattern + `$`)
	termsAdvice = "a term is x, x^2, x:y, cycle(x/24) or factor(x), and a name that has :, ^ or brackets goes in backticks"
)

// parseTerms reads the terms of a field.
func parseTerms(field string, texts []string) ([]term, error) {
	if len(texts) > MaxFeatures {
		return nil, fault.Errorf(fault.InvalidField, "%s has %d terms, above the limit of %d", field, len(texts), MaxFeatures)
	}
	terms := make([]term, len(texts))
	for i, text := range texts {
		var problem string
		terms[i], problem = parseTerm(text)
		if problem != "" {
			return nil, fault.Errorf(fault.InvalidField, "%s: %.80q %s; %s", field, text, problem, termsAdvice)
		}
	}
	return terms, nil
}

func parseTerm(text string) (t term, problem string) {
	if len(text) > maxTermLength {
		return nil, fmt.Sprintf("is longer than %d bytes", maxTermLength)
	}
	parts := factorText.FindAllString(text, -1)
	if strings.Join(parts, "") != text || strings.HasSuffix(text, ":") {
		return nil, "is not a term"
	}
	for _, part := range parts {
		f, problem := parseFactor(strings.TrimSpace(strings.TrimSuffix(part, ":")))
		if problem != "" {
			return nil, problem
		}
		t = append(t, f)
	}
	return t, ""
}

func parseFactor(text string) (f factor, problem string) {
	var match []string
	matches := func(pattern *regexp.Regexp) bool {
		match = pattern.FindStringSubmatch(text)
		return match != nil
	}
	f.power = 1
	switch {
	case matches(cycleText):
		f.period, _ = strconv.ParseFloat(match[2], 64)
		if !(f.period > 0) || math.IsInf(f.period, 0) {
			return f, "needs a period above 0"
		}
	case strings.HasPrefix(text, "cycle("):
		return f, "needs a period"
	case matches(levelsText):
		f.categorical = true
	case matches(powerText):
		f.power, _ = strconv.Atoi(match[2])
		if f.power < 2 || f.power > maxPower {
			return f, fmt.Sprintf("needs a power from 2 to %d", maxPower)
		}
	case !matches(plainText):
		return f, "is not a term"
	}
	f.name = strings.Trim(match[1], "`")
	return f, ""
}

// Kind says how the cells of a variable are to be read.
type Kind int

// Either leaves it to the cells.
const (
	Either Kind = iota
	Numbers
	Text
	Times // a table's dates or times, and elsewhere numbers of days
)

// Column is a variable that a call must read.
type Column struct {
	Name string
	Kind Kind
}

// AddColumns adds the variables that the terms of a field use to a list, which may be nil.
func AddColumns(columns []Column, field string, texts []string) ([]Column, error) {
	terms, err := parseTerms(field, texts)
	for _, f := range slices.Concat(terms...) {
		i := slices.IndexFunc(columns, func(c Column) bool { return c.Name == f.name })
		if i < 0 {
			i, columns = len(columns), append(columns, Column{Name: f.name})
		}
		if f.categorical {
			columns[i].Kind = Text
		}
	}
	if len(columns) > MaxFeatures {
		return nil, fault.Errorf(fault.InvalidField, "%s uses %d covariates, above the limit of %d", field, len(columns), MaxFeatures)
	}
	return columns, err
}
