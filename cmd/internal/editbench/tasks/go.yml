test:
  file: hidden_test.go
  command: [go, test, -vet=off, -run, TestHidden, .]
  text: |
    package PROJECT

    import (
    	"fmt"
    	"testing"
    )

    func TestHidden(t *testing.T) {
    	eq := func(want string, got ...any) {
    		if fmt.Sprint(got) != "["+want+"]" {
    			t.Errorf("got %v, want %s", got, want)
    		}
    	}
    	CHECKS
    }
projects:
  - name: nums
    half: tuning
    files:
      go.mod: "module nums\n\ngo 1.22\n"
      nums.go: |
        // Package nums has helpers for slices of numbers.
        package nums

        // Sum adds the numbers up.
        func Sum(xs []int) int {
        	total := 0
        	for i := 1; i < len(xs); i++ {
        		total += xs[i]
        	}
        	return total
        }

        // Last returns the last number.
        func Last(xs []int) int {
        	return xs[len(xs)-1]
        }

        // Clamp keeps n between low and high.
        func Clamp(n, low, high int) int {
        	if n < low {
        		return low
        	}
        	return n
        }
    keeps: eq("5 2 1 3", Sum([]int{0, 2, 3}), Last([]int{1, 2}), Clamp(0, 1, 5), Clamp(3, 1, 5))
    tasks:
      - name: first
        prompt: Sum in nums.go skips the first number. Fix it.
        checks: eq("6", Sum([]int{1, 2, 3}))
        solution: {"i := 1": "i := 0"}
      - name: empty
        prompt: In nums.go, make Last return 0 for an empty slice.
        checks: eq("0", Last(nil))
        solution: {"\treturn xs[len": "\tif len(xs) == 0 {\n\t\treturn 0\n\t}\n\treturn xs[len"}
      - name: upper
        prompt: Clamp should return high when n is greater than high.
        checks: eq("5", Clamp(9, 1, 5))
        solution: {"\treturn n\n": "\treturn min(n, high)\n"}
      - name: add
        prompt: Add a function Contains(xs []int, n int) bool to nums.go that reports whether n is in xs.
        checks: eq("true false", Contains([]int{1, 2}, 2), Contains([]int{1}, 2))
        solution: {"// Last returns": "func Contains(xs []int, n int) bool {\n\tfor _, x := range xs {\n\t\tif x == n {\n\t\t\treturn true\n\t\t}\n\t}\n\treturn false\n}\n\n// Last returns"}
  - name: server
    half: tuning
    files:
      go.mod: "module server\n\ngo 1.22\n"
      server.go: |
        package server

        import "fmt"

        const DefaultPort = 8080

        // Config says where to listen.
        type Config struct {
        	Host string
        	Port int
        }

        // Address returns host:port.
        func (c Config) Address() string {
        	return fmt.Sprintf("%s:%d", c.Host, c.Port)
        }

        // Validate reports what is wrong with the configuration.
        func (c Config) Validate() error {
        	if c.Host == "" {
        		return fmt.Errorf("no host")
        	}
        	return nil
        }

        func CleanHost(host string) string {
        	return host
        }
    keeps: |
      c := Config{Host: "h", Port: 1}
      eq("h:1 <nil> true h", c.Address(), c.Validate(), Config{Port: 1}.Validate() != nil, CleanHost("h"))
    tasks:
      - name: constant
        prompt: Change the default port in server.go to 9090.
        checks: eq("9090", DefaultPort)
        solution: {"8080": "9090"}
      - name: error
        prompt: In server.go, Validate should also return an error when Port is negative.
        checks: 'eq("true", Config{Host: "h", Port: -1}.Validate() != nil)'
        solution: {'c.Host == ""': 'c.Host == "" || c.Port < 0'}
      - name: import
        prompt: Make CleanHost in server.go return the host in lower case.
        checks: eq("abc", CleanHost("AbC"))
        solution: {'import "fmt"': "import \"fmt\"\nimport \"strings\"", "return host": "return strings.ToLower(host)"}
      - name: field
        prompt: Add a bool field Debug to Config in server.go.
        checks: 'eq("true", Config{Debug: true}.Debug)'
        solution: {"\tPort int\n": "\tPort int\n\tDebug bool\n"}
  - name: shapes
    half: reported
    files:
      go.mod: "module shapes\n\ngo 1.22\n"
      shapes.go: |
        // Package shapes measures rectangles.
        package shapes

        // Rect is a rectangle.
        type Rect struct {
        	W, H int
        }

        // Area returns the space inside.
        func (r Rect) Area() int {
        	return r.W + r.H
        }

        // Scale multiplies both sides.
        func (r *Rect) Scale(factor int) {
        	r.W *= factor
        }

        // Widest returns the greatest width.
        func Widest(rects []Rect) int {
        	widest := rects[0].W
        	for _, r := range rects {
        		if r.W > widest {
        			widest = r.W
        		}
        	}
        	return widest
        }
    keeps: |
      r := Rect{2, 2}
      eq("4 5", r.Area(), Widest([]Rect{{1, 9}, {5, 1}}))
      r.Scale(3)
      eq("6", r.W)
    tasks:
      - name: operator
        prompt: Area in shapes.go adds the sides, but it should multiply them.
        checks: eq("12", Rect{3, 4}.Area())
        solution: {"r.W + r.H": "r.W * r.H"}
      - name: both
        prompt: Scale only changes the width. Make it scale the height too.
        checks: eq("6", r.H)
        solution: {"r.W *= factor": "r.W *= factor\n\tr.H *= factor"}
      - name: panic
        prompt: In shapes.go, Widest panics when there are no rectangles. Return 0 in that case.
        checks: eq("0", Widest(nil))
        solution: {"rects[0].W": "0"}
      - name: method
        prompt: Add a method Perimeter() int to Rect in shapes.go.
        checks: eq("14", Rect{3, 4}.Perimeter())
        solution: {"// Scale mul": "func (r Rect) Perimeter() int { return 2 * (r.W + r.H) }\n\n// Scale mul"}
  - name: names
    half: reported
    files:
      go.mod: "module names\n\ngo 1.22\n"
      names.go: |
        package names

        import "fmt"

        const MaxLength = 10

        // Check reports why a name cannot be used.
        func Check(name string) error {
        	if len(name) > MaxLength {
        		return fmt.Errorf("%q is too long", name)
        	}
        	return nil
        }

        // Tidy prepares a name for storing.
        func Tidy(name string) string {
        	return name
        }

        func hi(name string) string {
        	return "Hello, " + name
        }

        // Welcome greets a new user.
        func Welcome(name string) string {
        	return hi(name) + "!"
        }
    keeps: eq("<nil> true al Hello, al!", Check("al"), Check(fmt.Sprintf("%050d", 1)) != nil, Tidy("al"), Welcome("al"))
    tasks:
      - name: error
        prompt: In names.go, Check should also return an error for an empty name.
        checks: eq("true", Check("") != nil)
        solution: {"> MaxLength": '> MaxLength || name == ""'}
      - name: import
        prompt: Make Tidy in names.go remove the spaces at both ends of the name.
        checks: eq("a b", Tidy("  a b "))
        solution: {'import "fmt"': "import \"fmt\"\nimport \"strings\"", "return name\n": "return strings.TrimSpace(name)\n"}
      - name: constant
        prompt: In names.go, allow names of up to 32 characters.
        checks: eq("<nil> true", Check(fmt.Sprintf("%032d", 1)), Check(fmt.Sprintf("%033d", 1)) != nil)
        solution: {"= 10": "= 32"}
      - name: rename
        prompt: Rename the function hi to greeting in names.go.
        checks: eq("Hello, x", greeting("x"))
        solution: {"hi(": "greeting("}
