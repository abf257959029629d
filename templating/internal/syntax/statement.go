package syntax

import (
	"slices"
	"strings"

	"playhead/templating/internal/value"
)

// body reads statements up to a tag that starts with one of enders, and returns that word.
func (p *parser) body(opener token, enders ...string) ([]Stmt, string) {
	p.enter()
	defer p.leave()
	if len(enders) > 0 {
		p.accept(":")
		p.expectClose()
	}
	var body []Stmt
	for {
		switch t := p.advance(); t.kind {
		case literalText:
			body = append(body, p.literal(t))
		case openOutput:
			body = append(body, &Output{p.peek().at, p.tuple(p.expression)})
			p.expectClose()
		case openBlock:
			if slices.ContainsFunc(enders, p.peek().is) {
				return body, p.advance().text
			}
			body = append(body, p.statement(enders))
			p.expectClose()
		default:
			if len(enders) > 0 {
				p.fail(int(opener.at), "", "this '%s' has no '%s'", opener.text, enders[0])
			}
			return body, ""
		}
	}
}

func (p *parser) bodyUntilEnd(opener token) []Stmt {
	body, _ := p.body(opener, "end"+opener.text)
	return body
}

func (p *parser) literal(t token) *Literal {
	if value.HasMarkers(t.text) {
		return &Literal{t.at, t.text}
	}
	return &Literal{t.at, value.Trust(t.text, p.template.text.Pos())}
}

var statements = []string{"if", "for", "set", "with", "filter", "macro", "call", "block", "extends", "include", "import", "from", "print", "do", "break", "continue", "autoescape", "raw"}

func (p *parser) statement(enders []string) Stmt {
	p.hasStatements = true
	t := p.peek()
	switch p.expectName() {
	case "if":
		return p.ifStatement(t)
	case "for":
		return p.forStatement(t)
	case "set":
		target := p.target()
		if p.accept("=") {
			return &Set{t.at, target, p.tuple(p.expression)}
		}
		return p.capture(t, target, p.accept("|"))
	case "filter":
		return p.capture(t, nil, true)
	case "with":
		return p.with(t)
	case "macro":
		return p.macro(t, p.expectName())
	case "call":
		return p.callBlock(t)
	case "block":
		return p.block(t)
	case "extends":
		p.template.Extends = true
		return &Extends{t.at, p.expression()}
	case "include":
		include := &Include{At: t.at, File: p.expression()}
		if include.Optional = p.accept("ignore"); include.Optional {
			p.expect("missing")
		}
		include.Context = p.context(true)
		return include
	case "import":
		file := p.expression()
		p.expect("as")
		return &Import{At: t.at, File: file, As: p.expectName(), Context: p.context(false)}
	case "from":
		return p.fromImport(t)
	case "do":
		p.need(t, "jinja2.ext.do")
		return &Do{t.at, p.tuple(p.expression)}
	case "break", "continue":
		p.need(t, "jinja2.ext.loopcontrols")
		if p.loops == 0 {
			p.fail(int(t.at), "", "'%s' is outside any loop", t.text)
		}
		return &Leave{At: t.at, Break: t.text == "break"}
	case "print":
		return &Output{t.at, p.expression()}
	case "autoescape":
		if !p.accept("false") && !p.accept("False") {
			p.fail(int(t.at), "use the escape filter", "autoescape cannot be turned on")
		}
		return &With{At: t.at, Body: p.bodyUntilEnd(t)}
	}
	hint := value.DidYouMean(t.text, slices.Concat(enders, statements))
	if hint == "" && len(enders) > 0 {
		hint = "the open block ends with '" + enders[0] + "'"
	}
	p.fail(int(t.at), hint, "syntax error: unexpected tag '%s'", t.text)
	return nil
}

func (p *parser) need(t token, extension string) {
	p.template.Needs = append(p.template.Needs, Need{t.at, t.text, extension})
}

func (p *parser) ifStatement(opener token) *If {
	first := &If{At: opener.at}
	for branch := first; ; {
		var ender string
		branch.Test = p.tuple(p.expression)
		if branch.Then, ender = p.body(opener, "endif", "elif", "else"); ender != "elif" {
			if ender == "else" {
				branch.Else = p.bodyUntilEnd(opener)
			}
			return first
		}
		next := &If{At: p.peek().at}
		branch.Else, branch = []Stmt{next}, next
	}
}

func (p *parser) forStatement(opener token) *For {
	loop := &For{At: opener.at, Target: p.target()}
	p.expect("in")
	loop.In = p.tuple(p.or)
	if p.accept("if") {
		loop.Test = p.expression()
	}
	loop.Recursive = p.accept("recursive")
	var ender string
	p.loops++
	loop.Body, ender = p.body(opener, "endfor", "else")
	p.loops--
	if ender == "else" {
		loop.Else = p.bodyUntilEnd(opener)
	}
	return loop
}

// target reads what can be assigned to: a name, a namespace's attribute, or a tuple of these.
func (p *parser) target() Expr {
	p.enter()
	defer p.leave()
	return p.tuple(func() Expr {
		if p.accept("(") {
			inner := p.target()
			p.expect(")")
			return inner
		}
		at, name := p.peek().at, p.expectName()
		if _, reserved := constants[name]; reserved {
			p.fail(int(at), "", "syntax error: cannot assign to %s", name)
		}
		if !p.accept(".") {
			return &Name{At: at, Name: name, Key: name}
		}
		attr := p.expectName()
		return &Attr{at, &Name{At: at, Name: name, Key: name}, attr, attr}
	})
}

func (p *parser) capture(opener token, target Expr, filtered bool) *Capture {
	capture := &Capture{At: opener.at, Target: target}
	for ; filtered; filtered = p.accept("|") {
		capture.Filters = append(capture.Filters, p.filter(nil))
	}
	capture.Body = p.bodyUntilEnd(opener)
	return capture
}

func (p *parser) with(opener token) *With {
	with := &With{At: opener.at}
	for more := p.peek().kind != closeTag; more; more = p.accept(",") {
		target := p.target()
		p.expect("=")
		with.Sets = append(with.Sets, &Set{opener.at, target, p.expression()})
	}
	with.Body = p.bodyUntilEnd(opener)
	return with
}

func (p *parser) parameters() (params []Named) {
	p.separated(")", func() {
		param := Named{Name: p.expectName()}
		if p.accept("=") {
			param.Value = p.expression()
		}
		params = append(params, param)
	})
	return params
}

func (p *parser) macro(opener token, name string) *Macro {
	p.expect("(")
	return p.macroBody(opener, &Macro{At: opener.at, Name: name, Params: p.parameters()})
}

func (p *parser) macroBody(opener token, macro *Macro) *Macro {
	p.macros = append(p.macros, macro)
	macro.Body = p.bodyUntilEnd(opener)
	p.macros = p.macros[:len(p.macros)-1]
	return macro
}

func (p *parser) callBlock(opener token) *CallBlock {
	caller := &Macro{At: opener.at, Name: "caller"}
	if p.accept("(") {
		caller.Params = p.parameters()
	}
	call, ok := p.expression().(*Call)
	if !ok {
		p.unexpected("a call of a macro")
	}
	return &CallBlock{opener.at, call, p.macroBody(opener, caller)}
}

func (p *parser) block(opener token) *Block {
	block := &Block{At: opener.at, Name: p.expectName(), Scoped: p.accept("scoped"), Required: p.accept("required")}
	if p.template.Blocks == nil {
		p.template.Blocks = map[string]*Block{}
	}
	if p.template.Blocks[block.Name] != nil {
		p.fail(int(opener.at), "", "the block '%s' is defined twice", block.Name)
	}
	p.template.Blocks[block.Name] = block
	block.Body = p.bodyUntilEnd(opener)
	p.accept(block.Name)
	return block
}

func (p *parser) context(otherwise bool) bool {
	if !p.ahead(1).is("context") || !p.peek().is("with") && !p.peek().is("without") {
		return otherwise
	}
	p.cursor += 2
	return p.ahead(-2).is("with")
}

func (p *parser) fromImport(opener token) *Import {
	imported := &Import{At: opener.at, File: p.expression()}
	p.expect("import")
	for more := true; more && !p.ahead(1).is("context"); more = p.accept(",") {
		alias := Alias{Name: p.expectName()}
		if strings.HasPrefix(alias.Name, "_") {
			p.fail(int(opener.at), "", "a name that starts with an underscore cannot be imported")
		}
		alias.As = alias.Name
		if p.accept("as") {
			alias.As = p.expectName()
		}
		imported.Names = append(imported.Names, alias)
	}
	imported.Context = p.context(false)
	return imported
}
