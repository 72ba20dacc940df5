package kernel

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// A processor with AVX-512 runs such a slip without complaint, so only the text can show it.
func TestAVX2FunctionsNeedNoAVX512(t *testing.T) {
	text, err := os.ReadFile("asm_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	// Wide, high and mask registers; a suffix such as .BCST; and the generator's own list of needs.
	wide := regexp.MustCompile(`\b(Z\d+|[XY](1[6-9]|[23]\d)|K[0-7])\b|\tV\w+\.\w+|Requires:.*AVX512`)
	// Without a mask or a high register, these still have only an EVEX form.
	evex := regexp.MustCompile(`\tV(SCALEF|RNDSCALE|GETEXP|GETMANT|RANGE|REDUCE|FIXUP|FPCLASS|RCP14|RSQRT14|PTERNLOG|BLENDM|PBLENDM|` +
		`ALIGN|PERM[IT]2|PMOVQ|PSRAQ|PMULLQ|PM(AX|IN)[SU]Q|MOVDQ[AU]\d|P(AND|ANDN|OR|XOR)[DQ]|CVT\w*QQ|\w+(32|64)X\d)|` +
		`\tVPBROADCAST[BWDQ] +([A-D]X|[SD]I|R\d+),`)
	checked := map[bool]int{}
	for _, function := range strings.Split(string(text), "\n// func ")[1:] {
		name, _, _ := strings.Cut(function, "(")
		found, narrow := wide.FindString(function)+evex.FindString(function), strings.HasSuffix(name, "AVX2")
		checked[narrow]++
		if narrow == (found != "") {
			t.Errorf("%s uses %q of AVX-512", name, found)
		}
	}
	const shared = 4 // the table functions and interleave serve both
	if checked[false] == 0 || checked[true] != checked[false]+shared {
		t.Errorf("found %d functions for AVX2 and %d for AVX-512", checked[true], checked[false])
	}
}
