package host

import (
	"bytes"
	"fmt"
	"strings"

	"playhead/runner/lib/shlex"
)

// ValidateContent runs a validate command on content that is not going to be written.
func (c *Call) ValidateContent(command string, content []byte) error {
	if command == "" {
		return nil
	}
	path, err := c.TempFile(c.TempRoot(), "content", bytes.NewReader(content))
	if err != nil {
		return err
	}
	return c.validate(command, path)
}

func (c *Call) validate(command, path string) error {
	if command == "" {
		return nil
	}
	if !strings.Contains(command, "%s") {
		return fmt.Errorf("validate must contain %%s, where the file's name goes: %s", command)
	}
	words, err := shlex.Split(command)
	if err != nil {
		return fmt.Errorf("validate: %w", err)
	}
	for i, word := range words {
		words[i] = strings.NewReplacer("%%", "%", "%s", path).Replace(c.ExpandPath(word))
	}
	out, err := c.Run(Command{Args: words})
	if err != nil || out.Status == 0 {
		return err
	}
	c.SetAll(Fields{"exit_status": out.Status, "stdout": out.Stdout, "stderr": out.Stderr})
	return fmt.Errorf("failed to validate: rc:%d error:%s", out.Status, out.Stderr)
}
