package command

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"

	"github.com/hmmd/hmmd/api"
)

func isTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// visible replaces a character that a terminal would obey, and not show.
func visible(r rune) rune {
	if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
		return unicode.ReplacementChar
	}
	return r
}

// printable makes any text one harmless line.
func printable(text string) string { return strings.Map(visible, text) }

// terminalWriter keeps a user's text in a table or in JSON from driving the terminal. No write may end within a character.
type terminalWriter struct{ io.Writer }

func (t terminalWriter) Write(text []byte) (int, error) {
	_, err := t.Writer.Write(bytes.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return r
		}
		return visible(r)
	}, text))
	return len(text), err
}

// progressBar redraws one line of a terminal. Anywhere else it draws nothing.
type progressBar struct {
	mutex    sync.Mutex
	terminal *os.File // nil if there is none, or once the bar is closed
	drawn    bool
}

func newProgressBar(w io.Writer) *progressBar {
	if !isTerminal(w) || os.Getenv("TERM") == "dumb" {
		return new(progressBar)
	}
	return &progressBar{terminal: w.(*os.File)}
}

const eraseLine = "\r\x1b[K"

func (b *progressBar) show(line string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.terminal == nil {
		return
	}
	if width, _, err := term.GetSize(int(b.terminal.Fd())); err == nil && width > 0 {
		line = line[:min(len(line), width-1)] // a line that wraps cannot be redrawn
	}
	fmt.Fprint(b.terminal, eraseLine+line)
	b.drawn = true
}

func (b *progressBar) showFit(p api.Progress) {
	const width = 24
	done := int(p.ShareDone * width)
	stage := strings.ReplaceAll(string(p.Stage), "_", " ")
	b.show(fmt.Sprintf("[%-*s] %3.0f%%  %.0f s  %s", width, strings.Repeat("#", done), 100*p.ShareDone, p.ElapsedSeconds, stage))
}

func (b *progressBar) clear() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.erase()
}

// close clears the bar for good, though the work may go on for a moment.
func (b *progressBar) close() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.erase()
	b.terminal = nil
}

func (b *progressBar) erase() {
	if b.drawn {
		fmt.Fprint(b.terminal, eraseLine)
		b.drawn = false
	}
}
