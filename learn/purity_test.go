package learn_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// core lists the packages that must be pure, with those below them.
var core = []string{"learn", "intake", "monitor", "engine", "internal/lists"}

// pure lists the packages that the mathematics may import, besides its own. It
// says what is allowed so that gRPC, memberlist, os, net, math/rand and
// whatever else can reach the outside need not be foreseen.
var pure = []string{
	"bytes", "cmp", "encoding/binary", "encoding/gob", "errors", "fmt", "hash/fnv", "iter", "maps", "math", "math/bits", "math/cmplx", "regexp", "slices", "sort", "strconv", "strings", "time",
	"kindred/discovery/overlay", // whose draws are seeded by the epoch
	"gonum.org/v1/gonum/floats", "gonum.org/v1/gonum/mat", "gonum.org/v1/gonum/mathext",
}

// impure matches what those packages can do to the outside.
var impure = regexp.MustCompile(`^(fmt\.(Print|Scan)|time\.(Now|Since|Until|Sleep|After|Tick|New|Local|LoadLocation))`)

// impurities returns what one source file does that the package may not. The
// source is as for [parser.ParseFile].
func impurities(t *testing.T, path string, source any) (found []string) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.ImportSpec:
			name := strings.Trim(node.Path.Value, `"`)
			if !slices.Contains(pure, name) && !slices.ContainsFunc(core, func(p string) bool { return strings.HasPrefix(name+"/", "kindred/"+p+"/") }) {
				found = append(found, "imports "+name)
			}
		case *ast.GoStmt:
			found = append(found, "starts a goroutine")
		case *ast.SelectorExpr:
			if name := fmt.Sprint(node.X, ".", node.Sel); impure.MatchString(name) {
				found = append(found, "calls "+name)
			}
		}
	}
	return found
}

func TestTheMathematicsIsPure(t *testing.T) {
	for _, folder := range core {
		checkPure(t, folder)
	}
}

func checkPure(t *testing.T, folder string) {
	t.Helper()
	var files int
	err := filepath.WalkDir(filepath.Join("..", folder), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			files++
			for _, fault := range impurities(t, path, nil) {
				t.Errorf("%s %s: %s must do no I/O, read no clock and draw no randomness", path, fault, folder)
			}
		}
		return err
	})
	if err != nil || files == 0 {
		t.Errorf("read %d files: %v", files, err)
	}
}

func TestImpuritiesAreNoticed(t *testing.T) {
	got := impurities(t, "a.go", `package a
		import ("fmt"; "kindred/learn/linear"; "kindred/node"; "time"; system "os"; "google.golang.org/grpc")
		func f() { go fmt.Println(fmt.Sprint(time.Now(), time.Hour)) }`)
	want := []string{"imports kindred/node", "imports os", "imports google.golang.org/grpc", "starts a goroutine", "calls fmt.Println", "calls time.Now"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
