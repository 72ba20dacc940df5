package command

import (
	"cmp"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// output is a file that is written whole or not at all. It is made under another name, and renamed once it is complete.
type output struct {
	name      string    // as the user gave it
	writer    io.Writer // an *os.File, unless it is standard output
	path      string    // with links followed
	temporary string    // empty for a stream or a device, which is written directly
}

// outputs are all that a command has begun.
type outputs struct {
	mutex     sync.Mutex
	begun     []*output
	folder    string // that was made for them, if any
	discarded bool
}

// create begins an output, so that a path which cannot be written is refused before any work is done.
func (v *invocation) create(flag, name string) (*output, error) {
	if name == standardStream {
		return &output{name: name, writer: v.Out}, nil
	}
	existing, err := os.Stat(name)
	if err == nil && existing.Mode().IsRegular() && slices.ContainsFunc(v.inputs, func(input os.FileInfo) bool { return os.SameFile(input, existing) }) {
		return nil, usagef("%s names %s, which is an input", flag, name)
	}
	o := &output{name: name}
	err = o.open(existing, &v.outputs)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err // or it would name the temporary file
	}
	if err != nil {
		return nil, fmt.Errorf("%s: cannot write %s: %w", flag, name, err)
	}
	return o, nil
}

// createFolder makes sure that there is a folder in which outputs can be created.
func (v *invocation) createFolder(flag, name string) error {
	v.outputs.mutex.Lock()
	if os.Mkdir(name, 0o777) == nil { // or else the trial below says why not
		v.outputs.folder = name
	}
	v.outputs.mutex.Unlock()
	trial, err := v.create(flag, filepath.Join(name, "GROUP"))
	if err != nil {
		return err
	}
	return cmp.Or(trial.writer.(*os.File).Close(), os.Remove(trial.temporary))
}

func (o *output) open(existing os.FileInfo, all *outputs) (err error) {
	o.path, err = filepath.Abs(o.name)
	if existing == nil {
		return cmp.Or(err, all.begin(o, 0o666))
	}
	file, err := os.OpenFile(o.name, os.O_WRONLY, 0) // which a folder or a read-only file refuses
	if err != nil || !existing.Mode().IsRegular() {
		o.writer = file
		return err
	}
	_ = file.Close() // nothing was written
	o.path, err = filepath.EvalSymlinks(o.path)
	if err != nil {
		return err
	}
	return all.begin(o, existing.Mode().Perm())
}

func (all *outputs) begin(o *output, mode fs.FileMode) (err error) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if all.discarded {
		return fs.ErrClosed
	}
	if slices.ContainsFunc(all.begun, func(other *output) bool { return other.path == o.path }) {
		return errors.New("another output has that name")
	}
	o.temporary = filepath.Join(filepath.Dir(o.path), ".hmmd-"+rand.Text())
	o.writer, err = os.OpenFile(o.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil {
		all.begun = append(all.begun, o)
	}
	return err
}

// discard removes whatever is unfinished. The command may still be running.
func (all *outputs) discard() {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	all.discarded = true
	for _, o := range all.begun {
		_ = os.Remove(o.temporary) // which is gone if it was finished
	}
	_ = os.Remove(all.folder) // which fails unless it is empty
}

// extension says what the file holds, whether or not it is gzipped.
func (o *output) extension() string {
	return strings.TrimPrefix(filepath.Ext(strings.TrimSuffix(strings.ToLower(o.name), ".gz")), ".")
}

// finish writes the whole content, gzipped if the name ends in .gz, and puts the file in place.
func (o *output) finish(write func(io.Writer) error) (err error) {
	if strings.EqualFold(filepath.Ext(o.name), ".gz") {
		packer := gzip.NewWriter(o.writer)
		err = cmp.Or(write(packer), packer.Close())
	} else {
		err = write(o.writer)
	}
	if o.name == standardStream {
		return err
	}
	file := o.writer.(*os.File)
	if o.temporary == "" {
		return cmp.Or(err, file.Close())
	}
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("cannot write %s: %w", o.name, err)
	}
	return os.Rename(o.temporary, o.path)
}
