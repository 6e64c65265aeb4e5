package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
)

const module = "github.com/bylaw/bylaw/"

// source reads from the module's files what reflection cannot see: comments, and
// lists that no package exports.
type source struct {
	root     string
	packages map[string]*declarations // by folder
	// err is the first thing that could not be found.
	err error
}

// declarations holds a package's top level by name, and a method as "Type.Method".
type declarations struct {
	nodes     map[string]ast.Node
	constants []*ast.ValueSpec
}

func newSource(root string) *source {
	return &source{root: root, packages: map[string]*declarations{}}
}

func (s *source) fail(err error) { s.err = cmp.Or(s.err, err) }

func (s *source) read(folder string) *declarations {
	if d := s.packages[folder]; d != nil {
		return d
	}
	d := &declarations{nodes: map[string]ast.Node{}}
	s.packages[folder] = d
	pkg, err := build.ImportDir(filepath.Join(s.root, folder), 0)
	s.fail(err)
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(pkg.Dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
		if s.fail(err); err == nil {
			for _, declaration := range file.Decls {
				d.add(declaration)
			}
		}
	}
	return d
}

func (d *declarations) add(declaration ast.Decl) {
	switch declaration := declaration.(type) {
	case *ast.FuncDecl:
		name := declaration.Name.Name
		if declaration.Recv != nil {
			name = strings.TrimPrefix(types.ExprString(declaration.Recv.List[0].Type), "*") + "." + name
		}
		d.nodes[name] = declaration
	case *ast.GenDecl:
		for _, spec := range declaration.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				d.nodes[spec.Name.Name] = spec.Type
			case *ast.ValueSpec:
				for i, value := range spec.Values {
					d.nodes[spec.Names[i].Name] = value
				}
				if declaration.Tok == token.CONST {
					d.constants = append(d.constants, spec)
				}
			}
		}
	}
}

// comment returns the doc comment of a struct's field.
func (s *source) comment(owner reflect.Type, name string) string {
	if structure, ok := s.read(strings.TrimPrefix(owner.PkgPath(), module)).nodes[owner.Name()].(*ast.StructType); ok {
		for _, field := range structure.Fields.List {
			for _, declared := range field.Names {
				if declared.Name == name {
					return field.Doc.Text()
				}
			}
		}
	}
	s.fail(fmt.Errorf("the field %s.%s is not in the source", owner, name))
	return ""
}

// list returns the words in a variable, or in the cases of a function's switch.
func (s *source) list(folder, name string) (words []string) {
	d := s.read(folder)
	switch node := d.nodes[name].(type) {
	case *ast.FuncDecl:
		for inner := range ast.Preorder(node) {
			if clause, ok := inner.(*ast.CaseClause); ok {
				for _, condition := range clause.List {
					words = append(words, d.words(condition)...)
				}
			}
		}
	case *ast.CompositeLit:
		words = d.words(node)
	}
	return s.found(words, folder, name)
}

// constants returns the values of the constants of a type.
func (s *source) constants(folder, typeName string) (words []string) {
	d := s.read(folder)
	for _, constant := range d.constants {
		if named, ok := constant.Type.(*ast.Ident); ok && named.Name == typeName {
			words = append(words, d.words(constant.Values[0])...)
		}
	}
	return s.found(words, folder, typeName)
}

func (s *source) found(words []string, folder, name string) []string {
	if len(words) == 0 {
		s.fail(fmt.Errorf("%s has no words under the name %s; if they have moved, say so in defineWords", folder, name))
	}
	return words
}

// words returns the words of every string in an expression, and of every constant
// that it names.
func (d *declarations) words(expression ast.Node) (words []string) {
	for node := range ast.Preorder(expression) {
		if name, ok := node.(*ast.Ident); ok {
			node = d.nodes[name.Name]
		}
		if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			value, _ := strconv.Unquote(literal.Value) // the parser has checked it
			words = append(words, strings.Fields(value)...)
		}
	}
	return words
}
