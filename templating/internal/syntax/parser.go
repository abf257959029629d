package syntax

import (
	"cmp"
	"strconv"
	"strings"

	"playhead/templating/internal/value"
)

// maxNesting bounds how deeply brackets and statements nest.
const maxNesting = 200

type parser struct {
	lexer
	cursor  int
	nesting int
	loops   int      // those being parsed
	macros  []*Macro // those being parsed
	spliced bool     // the source holds data, so none of its strings may become a template

	hasStatements bool
}

func newParser(text *value.Text) *parser {
	source := strings.ReplaceAll(strings.ReplaceAll(text.String(), "\r\n", "\n"), "\r", "\n")
	return &parser{lexer: lexer{template: &Template{text: text, source: source}, source: source}}
}

// located gives a failure without a place that of the template's start.
func (p *parser) located(failure *value.Error) error {
	failure.Pos = cmp.Or(failure.Pos, p.template.Locate(0))
	return failure
}

// Parse reads a template.
func Parse(text *value.Text, options Options) (t *Template, err error) {
	p := newParser(text)
	defer value.OnFailure(func(failure *value.Error) { err = p.located(failure) })
	p.Options = options
	p.next = p.readHeader(p.source)
	p.fillDefaults()
	p.template.Options = p.Options
	p.template.Options.RawStrings = false
	p.template.HasTags = p.next > 0 || strings.Contains(p.source, p.VariableStart) ||
		strings.Contains(p.source, p.BlockStart) || strings.Contains(p.source, p.CommentStart)
	p.template.FinalNewlines = CountFinalNewlines(text.String())
	p.template.FinalNewline = cmp.Or(options.Newline, "\n")
	if !p.KeepTrailingNewline {
		p.source = strings.TrimSuffix(p.source, "\n")
	}
	p.scanTemplate()
	p.emit(endOfInput, "", len(p.source))
	p.template.Body, _ = p.body(token{})
	if p.hasStatements {
		p.template.SharesLiterals = true
		markNamesSetLater(p.template.Body, nil)
	}
	return p.template, nil
}

// CountFinalNewlines counts the line feeds that a text ends in.
func CountFinalNewlines(text string) int { return len(text) - len(strings.TrimRight(text, "\n")) }

// ParseExpression reads an expression without braces. Spliced says that its strings may hold data.
func ParseExpression(text *value.Text, spliced bool) (t *Template, err error) {
	p := newParser(text)
	defer value.OnFailure(func(failure *value.Error) { err = p.located(failure) })
	p.spliced = spliced
	p.fillDefaults()
	p.scanTag(0, "", false)
	p.template.Expr = p.tuple(p.expression)
	p.expectClose()
	return p.template, nil
}

// OutputEnd returns the length of the {{ }} that source starts with, or 0 if it is not well formed.
func OutputEnd(source string) (length int) {
	defer value.Catch(new(error))
	l := lexer{template: &Template{text: value.Trust("", value.Pos{})}, source: source, next: len("{{")}
	l.fillDefaults()
	l.scanTag(0, l.VariableEnd, true)
	return l.next
}

func (p *parser) peek() token { return p.ahead(0) }

func (p *parser) ahead(n int) token { return p.tokens[min(p.cursor+n, len(p.tokens)-1)] }

func (p *parser) advance() token {
	p.cursor++
	return p.ahead(-1)
}

func (t token) is(text string) bool { return t.text == text && (t.kind == word || t.kind == operator) }

func (p *parser) accept(text string) bool {
	found := p.peek().is(text)
	if found {
		p.cursor++
	}
	return found
}

func (p *parser) unexpected(wanted string) {
	t, hint := p.peek(), ""
	found := "'" + t.text + "'"
	switch {
	case t.kind == quoted:
		found = "the string " + strconv.Quote(t.text)
	case t.text == "" || t.text == "\n":
		found = "nothing more"
	case t.is("="):
		hint = "compare with =="
	case t.is("{"):
		hint = "inside an expression, write a variable without {{ }}"
	}
	p.fail(int(t.at), hint, "syntax error: expected %s, found %s", wanted, found)
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected("'" + text + "'")
	}
}

func (p *parser) expectName() string {
	if p.peek().kind != word {
		p.unexpected("a name")
	}
	return p.advance().text
}

func (p *parser) expectClose() {
	if p.peek().kind != closeTag {
		p.unexpected("the end of the expression")
	}
	p.cursor++
}

func (p *parser) enter() {
	p.nesting++
	if p.nesting > maxNesting {
		p.fail(int(p.peek().at), "", "the template nests more than %d levels deep", maxNesting)
	}
}

func (p *parser) leave() { p.nesting-- }

// separated reads a comma-separated list up to a closing bracket.
func (p *parser) separated(closer string, item func()) {
	for !p.accept(closer) {
		item()
		if !p.peek().is(closer) && !p.accept(",") {
			p.unexpected("',' or '" + closer + "'")
		}
	}
}
