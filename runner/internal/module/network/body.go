//go:build !lean

package network

import (
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/wire"
)

// openSource finds a file among those that the controller offers, or else on the host.
func openSource(c *host.Call, name string) (open func() (io.ReadCloser, error), size int64, err error) {
	if i := slices.IndexFunc(c.Files, func(f wire.File) bool { return c.ExpandPath(f.Name) == c.ExpandPath(name) }); i >= 0 {
		return func() (io.ReadCloser, error) { return c.Offered(i) }, c.Files[i].Size, nil
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil, 0, err
	}
	return func() (io.ReadCloser, error) { return host.OpenRegular(name) }, info.Size(), nil
}

// formBody encodes a dictionary, or a list of pairs, in its own order.
func formBody(body any) (string, error) {
	fields, isDict := body.(spec.Dict)
	pairs, isList := body.([]any)
	if !isDict && !isList && body != nil {
		return "", errors.New("a form-urlencoded body must be text, a dictionary or a list of pairs")
	}
	for _, item := range pairs {
		pair, _ := item.([]any)
		if len(pair) != 2 {
			return "", errors.New("each item of a form-urlencoded body must be a name and a value")
		}
		fields = append(fields, spec.Entry{Key: spec.Str(pair[0]), Value: pair[1]})
	}
	var encoded []string
	for _, field := range fields {
		values, several := field.Value.([]any)
		if !several {
			values = []any{field.Value}
		}
		for _, value := range values {
			if value != nil {
				encoded = append(encoded, url.QueryEscape(field.Key)+"="+url.QueryEscape(spec.Str(value)))
			}
		}
	}
	return strings.Join(encoded, "&"), nil
}

// Part is a field of a multipart body that is given as a dictionary.
type Part struct {
	Content  string `opt:"content"`
	Filename string `opt:"filename"`
	MimeType string `opt:"mime_type"`
	Encoding string `opt:"multipart_encoding" default:"base64" choices:"base64 7or8bit"`
}

func multipartBody(c *host.Call, body any) (text, contentType string, err error) {
	fields, ok := body.(spec.Dict)
	if !ok {
		return "", "", errors.New("a form-multipart body must be a dictionary")
	}
	var out strings.Builder
	w := multipart.NewWriter(&out)
	for _, field := range slices.SortedStableFunc(slices.Values(fields), func(a, b spec.Entry) int { return strings.Compare(a.Key, b.Key) }) {
		part := Part{Content: spec.Str(field.Value), MimeType: "text/plain"}
		if details, isDict := field.Value.(spec.Dict); isDict {
			part = Part{}
			if err := new(spec.Decoder).Decode("the field "+field.Key, details, &part); err != nil {
				return "", "", err
			}
		}
		if err := part.write(c, w, field.Key); err != nil {
			return "", "", err
		}
	}
	err = w.Close()
	return out.String(), w.FormDataContentType(), err
}

func (p Part) write(c *host.Call, w *multipart.Writer, name string) error {
	header := textproto.MIMEHeader{}
	guessed, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(p.Filename)), ";")
	header.Set("Content-Type", cmp.Or(p.MimeType, guessed, "application/octet-stream"))
	header.Set("Content-Disposition", `form-data; name="`+strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A").Replace(name)+`"`)
	if p.Filename != "" {
		header.Set("Content-Disposition", multipart.FileContentDisposition(name, filepath.Base(p.Filename)))
	}
	if p.Content == "" && p.Filename != "" {
		content, err := readSource(c, p.Filename)
		if err != nil {
			return err
		}
		p.Content = string(content)
		if p.Encoding == "base64" {
			header.Set("Content-Transfer-Encoding", "base64")
			var lines strings.Builder
			for chunk := range slices.Chunk(content, 57) {
				lines.WriteString(base64.StdEncoding.EncodeToString(chunk) + "\r\n")
			}
			p.Content = lines.String()
		}
	}
	part, err := w.CreatePart(header)
	if err == nil {
		_, err = io.WriteString(part, p.Content)
	}
	return err
}

func readSource(c *host.Call, name string) ([]byte, error) {
	open, size, err := openSource(c, name)
	if err != nil {
		return nil, err
	}
	if size > host.TextLimit {
		return nil, errors.New(name + " is too large for a multipart body: send it with src")
	}
	return host.ReadAndClose(open())
}
