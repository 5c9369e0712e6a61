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
    set: tuning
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
    set: tuning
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
    set: tuning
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
    set: tuning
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
  - name: todo
    set: tuning
    files:
      go.mod: "module todo\n\ngo 1.22\n"
      todo.go: |
        package todo

        type Item struct {
        	Title string
        	Done  bool
        }

        func (it Item) String() string {
        	return "[ ] " + it.Title
        }

        // List holds items in the order in which they were added.
        type List struct {
        	items []Item
        }

        func (l *List) Add(title string) {
        	l.items = append(l.items, Item{Title: title})
        }

        // Finish marks the item at index i as done.
        func (l *List) Finish(i int) error {
        	l.items[i].Done = true
        	return nil
        }

        // CountOpen returns how many items are not done.
        func (l *List) CountOpen() int {
        	n := 0
        	for _, it := range l.items {
        		if it.Done {
        			n++
        		}
        	}
        	return n
        }
    keeps: |
      l := &List{}; l.Add("a"); l.Add("b")
      eq("<nil>", l.Finish(1))
      eq("1 true [ ] a", l.CountOpen(), l.items[1].Done, l.items[0].String())
    tasks:
      - name: inverted
        prompt: CountOpen counts the finished items instead of the open ones. Please fix.
        checks: l.Add("c"); eq("2", l.CountOpen())
        solution: {"if it.Done": "if !it.Done"}
      - name: range
        prompt: Finish in todo.go panics on a bad index. Return an error if i is out of range.
        checks: eq("true true", l.Finish(2) != nil, l.Finish(-1) != nil)
        solution:
          "package todo\n": "package todo\n\nimport \"errors\"\n"
          "\tl.items[i].Done": "\tif i < 0 || i >= len(l.items) {\n\t\treturn errors.New(\"no such item\")\n\t}\n\tl.items[i].Done"
      - name: tick
        prompt: In todo.go, a done item should print with "[x] " in front instead of "[ ] ".
        checks: eq("[x] b", l.items[1].String())
        solution: {"\treturn \"[ ] \"": "\tif it.Done {\n\t\treturn \"[x] \" + it.Title\n\t}\n\treturn \"[ ] \""}
      - name: titles
        prompt: "todo.go: give List a Titles method that returns the titles of all items as a []string"
        checks: eq("[a b]", l.Titles())
        solution: {"// Finish marks": "func (l *List) Titles() (all []string) {\n\tfor _, it := range l.items {\n\t\tall = append(all, it.Title)\n\t}\n\treturn all\n}\n\n// Finish marks"}
  - name: retry
    set: tuning
    files:
      go.mod: "module retry\n\ngo 1.22\n"
      doc.go: "// Package retry decides when to send an HTTP request again.\npackage retry\n"
      retry.go: |
        package retry

        import (
        	"fmt"
        	"time"
        )

        const (
        	maxAttempts = 3
        	baseDelay   = 100 * time.Millisecond
        )

        // Retryable reports whether a status is worth another attempt.
        func Retryable(status int) bool {
        	switch status {
        	case 502, 503:
        		return true
        	}
        	return false
        }

        // Delay doubles with each attempt.
        func Delay(attempt int) time.Duration {
        	return baseDelay << attempt
        }

        func GiveUp(attempt int) bool {
        	return attempt >= maxAttempts
        }

        func Describe(attempt int) string {
        	return fmt.Sprintf("attempt %d", attempt)
        }
    keeps: |
      eq("true true false false", Retryable(502), Retryable(503), Retryable(200), Retryable(404))
      eq("100ms 400ms false true attempt 1", Delay(0), Delay(2), GiveUp(2), GiveUp(9), Describe(1)[:9])
    tasks:
      - name: status
        prompt: We also need to retry on 429 and 504. Update retry.go.
        checks: eq("true true", Retryable(429), Retryable(504))
        solution: {"502, 503": "429, 502, 503, 504"}
      - name: cap
        prompt: Cap Delay in retry.go at 2 seconds.
        checks: eq("1.6s 2s 2s", Delay(4), Delay(5), Delay(10))
        solution: {"baseDelay << attempt": "min(baseDelay<<attempt, 2*time.Second)"}
      - name: attempts
        prompt: bump maxAttempts to 5 in retry.go
        checks: eq("false true", GiveUp(4), GiveUp(5))
        solution: {"= 3": "= 5"}
      - name: message
        prompt: Change Describe in retry.go to include the maximum, like "attempt 2 of 3".
        checks: eq("attempt 2 of 3", Describe(2))
        solution: {'%d", attempt': '%d of %d", attempt, maxAttempts'}
  - name: stack
    set: reported
    files:
      go.mod: "module stack\n\ngo 1.22\n"
      stack.go: |
        // Package stack has a stack of limited size.
        package stack

        import "errors"

        const limit = 3

        // ErrFull is returned by Push when there is no room.
        var ErrFull = errors.New("the stack is full")

        type Stack struct {
        	items []string
        }

        func (s *Stack) Push(item string) error {
        	if len(s.items) >= limit {
        		return ErrFull
        	}
        	s.items = append(s.items, item)
        	return nil
        }

        // Pop removes the top item and returns it.
        func (s *Stack) Pop() string {
        	top := s.items[len(s.items)-1]
        	s.items = s.items[:len(s.items)-1]
        	return top
        }

        // Peek returns the top item.
        func (s *Stack) Peek() string {
        	return s.items[0]
        }
    keeps: |
      s := &Stack{}
      eq("<nil> a <nil> b", s.Push("a"), s.Peek(), s.Push("b"), s.Pop())
    tasks:
      - name: peek
        prompt: Peek returns the bottom of the stack rather than the top. Fix it.
        checks: eq("<nil> c", s.Push("c"), s.Peek())
        solution: {"s.items[0]": "s.items[len(s.items)-1]"}
      - name: empty
        prompt: Pop in stack.go panics on an empty stack. Have it return "" then.
        checks: eq("a true", s.Pop(), s.Pop() == "")
        solution: {"\ttop :=": "\tif len(s.items) == 0 {\n\t\treturn \"\"\n\t}\n\ttop :="}
      - name: len
        prompt: add a Len() int method to Stack in stack.go
        checks: eq("1", s.Len())
        solution: {"// Peek returns": "func (s *Stack) Len() int { return len(s.items) }\n\n// Peek returns"}
      - name: limit
        prompt: The stack in stack.go should hold up to 100 items.
        checks: 'for range 99 { eq("<nil>", s.Push("x")) }; eq("true", s.Push("x") == ErrFull)'
        solution: {"= 3": "= 100"}
  - name: files
    set: reported
    files:
      go.mod: "module files\n\ngo 1.22\n"
      files.go: |
        package files

        import (
        	"fmt"
        	"path"
        )

        // IsImage reports whether a name has a picture's extension.
        func IsImage(name string) bool {
        	ext := path.Ext(name)
        	return ext == ".png" || ext == ".jpg"
        }

        func kb(size int) int {
        	return size / 1000
        }

        // Describe returns a line for a listing.
        func Describe(name string, size int) string {
        	return fmt.Sprintf("%s (%d KB)", name, kb(size))
        }
    keeps: |
      eq("true true false a (2 KB)", IsImage("a.png"), IsImage("a.jpg"), IsImage("a.txt"), Describe("a", 2048))
    tasks:
      - name: gif
        prompt: IsImage should accept .gif files as well.
        checks: eq("true", IsImage("a.gif"))
        solution: {'== ".jpg"': '== ".jpg" || ext == ".gif"'}
      - name: case
        prompt: IsImage("PHOTO.JPG") is false. Make the check in files.go case-insensitive.
        checks: eq("true", IsImage("PHOTO.JPG"))
        solution: {"path.Ext(name)": "strings.ToLower(path.Ext(name))", "\"path\"\n": "\"path\"\n\t\"strings\"\n"}
      - name: unit
        prompt: In files.go, a KB should be 1024 bytes, not 1000.
        checks: eq("a (0 KB)", Describe("a", 1023))
        solution: {"1000": "1024"}
      - name: hidden
        prompt: Write a function IsHidden(name string) bool in files.go, true if the name starts with a dot.
        checks: eq("true false false", IsHidden(".git"), IsHidden("a.txt"), IsHidden(""))
        solution: {"func kb": "func IsHidden(name string) bool { return name != \"\" && name[0] == '.' }\n\nfunc kb"}
