test:
  file: hidden_check.py
  command: [python3, hidden_check.py]
  text: |
    from PROJECT import *
    def raises(kind, f, *args):
        try:
            f(*args)
        except kind:
            return True
        return False
    CHECKS
projects:
  - name: grades
    set: tuning
    files:
      grades.py: |
        """Helpers for a class's marks."""

        PASS_MARK = 50


        def average(marks):
            """Return the mean of the marks."""
            return sum(marks) / len(marks)


        def passed(mark):
            return mark > PASS_MARK


        def best(marks_by_name):
            # Ties go to whoever comes first.
            return max(marks_by_name, key=marks_by_name.get)


        def report(name, marks):
            return f"{name}: {average(marks):.1f}"
    keeps: |
      assert average([1, 2]) == 1.5 and passed(90) and not passed(10)
      assert best({"a": 1, "b": 2}) == "b" and report("a", [1, 2]) == "a: 1.5"
    tasks:
      - name: empty
        prompt: In grades.py, make average return 0 when there are no marks.
        checks: assert average([]) == 0
        solution: {"sum(marks) / len(marks)": "sum(marks) / len(marks) if marks else 0"}
      - name: boundary
        prompt: A mark equal to PASS_MARK should count as a pass. Fix passed in grades.py.
        checks: assert passed(50) and not passed(49)
        solution: {"mark > PASS": "mark >= PASS"}
      - name: constant
        prompt: Change the pass mark in grades.py to 60.
        checks: assert PASS_MARK == 60 and not passed(55)
        solution: {"= 50": "= 60"}
      - name: add
        prompt: Add a function worst(marks_by_name) to grades.py that returns the name with the lowest mark.
        checks: 'assert worst({"a": 3, "b": 2, "c": 5}) == "b"'
        solution: {"def report": "def worst(m):\n    return min(m, key=m.get)\n\n\ndef report"}
  - name: stock
    set: tuning
    files:
      stock.py: |
        class Stock:
            """Counts the items in a warehouse."""

            def __init__(self):
                self.items = {}

            def put(self, name, count):
                self.items[name] = self.items.get(name, 0) + count

            def take(self, name, count):
                self.items[name] -= count

            def count_of(self, name):
                return self.items[name]


        def fmt_line(name, count):
            return name + " x" + str(count)


        def listing(stock):
            return [fmt_line(name, count) for name, count in stock.items.items()]
    keeps: |
      s = Stock(); s.put("b", 5); s.take("b", 2)
      assert s.count_of("b") == 3 and listing(s) == ["b x3"]
    tasks:
      - name: raise
        prompt: In stock.py, take should raise ValueError if count is more than what is in stock.
        checks: assert raises(ValueError, s.take, "b", 4) and s.count_of("b") == 3; s.take("b", 3)
        solution: {"        self.items[name] -=": "        if count > self.items[name]:\n            raise ValueError(name)\n        self.items[name] -="}
      - name: missing
        prompt: count_of crashes with a KeyError for an unknown name. Make it return 0 instead.
        checks: assert s.count_of("nope") == 0
        solution: {"return self.items[name]": "return self.items.get(name, 0)"}
      - name: method
        prompt: Add a method total to the Stock class in stock.py that returns the sum of all counts.
        checks: s.put("a", 4); assert s.total() == 7
        solution: {"    def take": "    def total(self):\n        return sum(self.items.values())\n\n    def take"}
      - name: rename
        prompt: Rename fmt_line to format_line in stock.py.
        checks: assert format_line("a", 1) == "a x1" and "fmt_line" not in globals()
        solution: {fmt_line: format_line}
  - name: words
    set: tuning
    files:
      words.py: |
        """Small text utilities."""

        MAX_TITLE = 20


        def slug(title):
            """Turn a title into a part of a URL."""
            return title.strip().replace(" ", "-")


        def first_word(text):
            return text.split()[0]


        def shorten(title):
            # Long titles break the menu.
            if len(title) > MAX_TITLE:
                return title[:MAX_TITLE]
            return title


        def count_words(text):
            return len(text.split())
    keeps: |
      assert slug(" a b ") == "a-b" and first_word("x y") == "x"
      assert shorten("abc") == "abc" and count_words("a b c") == 3
    tasks:
      - name: lower
        prompt: In words.py, make slug return lower case.
        checks: assert slug("Hello World") == "hello-world"
        solution: {"title.strip()": "title.lower().strip()"}
      - name: blank
        prompt: first_word in words.py raises IndexError when the text has no words. It should return None then.
        checks: assert first_word("") is None and first_word("  ") is None
        solution: {"text.split()[0]": "(text.split() or [None])[0]"}
      - name: ellipsis
        prompt: In words.py, have shorten append "..." to a title that it cuts.
        checks: assert shorten("a" * 30) in ("a" * 20 + "...", "a" * 17 + "...")
        solution: {"title[:MAX_TITLE]": "title[:MAX_TITLE] + '...'"}
      - name: add
        prompt: Add a function longest_word(text) to words.py that returns the longest word of the text.
        checks: assert longest_word("a three to") == "three"
        solution: {"def count_words": "def longest_word(t):\n    return max(t.split(), key=len)\n\n\ndef count_words"}
  - name: bank
    set: tuning
    files:
      bank.py: |
        FEE = 2


        class Account:
            """One customer's money."""

            def __init__(self, owner):
                self.owner = owner
                self.balance = 0

            def deposit(self, amount):
                self.balance += amount

            def withdraw(self, amount):
                self.balance -= amount + FEE


        def calc(balance, rate):
            return balance * rate / 100


        def yearly_gain(account):
            return calc(account.balance, 5)


        def richest(accounts):
            return min(accounts, key=lambda account: account.balance)
    keeps: |
      a = Account("a"); a.deposit(100)
      assert yearly_gain(a) == 5 and richest([a]) is a
      b = Account("b"); b.deposit(50); b.withdraw(10)
      assert b.balance == 40 - FEE
    tasks:
      - name: raise
        prompt: In bank.py, deposit should raise ValueError for a negative amount.
        checks: assert raises(ValueError, a.deposit, -1) and a.balance == 100
        solution: {"        self.balance += amount": "        if amount < 0:\n            raise ValueError(amount)\n        self.balance += amount"}
      - name: wrong-end
        prompt: richest returns the account with the lowest balance instead of the highest. Fix it.
        checks: assert richest([b, a]) is a
        solution: {"min(": "max("}
      - name: constant
        prompt: Raise the fee in bank.py to 3.
        checks: assert FEE == 3
        solution: {"FEE = 2": "FEE = 3"}
      - name: rename
        prompt: Rename calc to interest in bank.py.
        checks: assert interest(200, 5) == 10 and "calc" not in globals()
        solution: {calc: interest}
  - name: library
    set: tuning
    files:
      library.py: |
        from dataclasses import dataclass

        LOAN_DAYS = 14


        @dataclass
        class Book:
            title: str
            author: str
            year: int


        class Shelf:
            def __init__(self):
                self.books = []

            def add(self, book):
                self.books.append(book)

            def by_author(self, author):
                return [b for b in self.books if b.author == author]

            @property
            def titles(self):
                return [b.title for b in self.books]


        def late_fee(days_out):
            """Ten cents for each day past the loan."""
            return (days_out - LOAN_DAYS) * 10
      README.md: "# library\n\nBooks, shelves and loans.\n"
    keeps: |
      s = Shelf(); s.add(Book("Emma", "Austen", 1815)); s.add(Book("Ulysses", "Joyce", 1922))
      assert s.titles == ["Emma", "Ulysses"] and [b.year for b in s.by_author("Joyce")] == [1922]
      assert late_fee(16) == 20 and LOAN_DAYS == 14
    tasks:
      - name: negative
        prompt: late_fee is negative when a book comes back early. There should be no fee then.
        checks: assert late_fee(3) == 0 and late_fee(14) == 0
        solution: {"(days_out - LOAN_DAYS)": "max(days_out - LOAN_DAYS, 0)"}
      - name: field
        prompt: "library.py: Book needs a pages field, an int that defaults to 0"
        checks: assert Book("a", "b", 1).pages == 0 and Book("a", "b", 1, pages=9).pages == 9
        solution: {"    year: int\n": "    year: int\n    pages: int = 0\n"}
      - name: duplicate
        prompt: Shelf.add in library.py shouldn't add a book that is already on the shelf.
        checks: s.add(s.books[0]); assert len(s.books) == 2
        solution: {"        self.books.append": "        if book not in self.books:\n            self.books.append"}
      - name: sorted
        prompt: Can you make titles in library.py come back in alphabetical order?
        checks: s.add(Book("Dracula", "Stoker", 1897)); assert s.titles == ["Dracula", "Emma", "Ulysses"]
        solution: {"[b.title for b in self.books]": "sorted(b.title for b in self.books)"}
  - name: envfile
    set: tuning
    files:
      envfile.py: |
        """Read KEY=value files."""

        TRUE_WORDS = ("1", "true")


        def parse_line(line):
            key, value = line.split("=")
            return key.strip(), value.strip()


        def parse(text):
            settings = {}
            for line in text.splitlines():
                if not line.strip():
                    continue
                key, value = parse_line(line)
                settings[key] = value
            return settings


        def is_on(value):
            return value.lower() in TRUE_WORDS


        def dump(settings):
            return "\n".join(f"{key}={value}" for key, value in settings.items())
      show.py: |
        import sys

        from envfile import parse

        if __name__ == "__main__":
            print(parse(sys.stdin.read()))
    keeps: |
      assert parse("A = 1\n\nB=x") == {"A": "1", "B": "x"} and parse_line("k=v") == ("k", "v")
      assert is_on("TRUE") and is_on("1") and not is_on("0") and dump({"A": "1", "B": "2"}) == "A=1\nB=2"
    tasks:
      - name: traceback
        prompt: >-
          parse_line("URL=http://x/?a=1") gives "ValueError: too many values to unpack".
          Fix envfile.py so that it only splits at the first =.
        checks: assert parse_line("URL=http://x/?a=1") == ("URL", "http://x/?a=1")
        solution: {'split("=")': 'split("=", 1)'}
      - name: comments
        prompt: "skip lines that start with # when parsing in envfile.py"
        checks: 'assert parse("# note\nA=1\n#B=2") == {"A": "1"}'
        solution: {"if not line.strip():": "if not line.strip() or line.startswith('#'):"}
      - name: words
        prompt: In envfile.py, "yes" and "on" should count as true too.
        checks: assert is_on("yes") and is_on("ON") and not is_on("no")
        solution: {'"true")': '"true", "yes", "on")'}
      - name: load
        prompt: Add load(path) to envfile.py. It reads the file and returns the parsed settings.
        checks: 'open("a.env", "w").write("A=1\n"); assert load("a.env") == {"A": "1"}'
        solution: {"def is_on": "def load(path):\n    with open(path) as f:\n        return parse(f.read())\n\n\ndef is_on"}
  - name: timesheet
    set: reported
    files:
      timesheet.py: |
        """Hours worked, and what they pay."""

        WEEKLY_HOURS = 40
        OVERTIME_RATE = 1.5


        def to_minutes(clock):
            hours, minutes = clock.split(":")
            return int(hours) * 60 + int(minutes)


        def duration(start, end):
            """Return the minutes between two times of one day."""
            return to_minutes(start) - to_minutes(end)


        def pay(hours, rate):
            overtime = max(hours - WEEKLY_HOURS, 0)
            return (hours - overtime) * rate + overtime * rate * OVERTIME_RATE


        def show(minutes):
            return f"{minutes // 60}:{minutes % 60}"
    keeps: |
      assert to_minutes("01:30") == 90 and pay(10, 2) == 20 and show(75) == "1:15" and abs(duration("09:00", "10:00")) == 60
    tasks:
      - name: sign
        prompt: duration("09:00", "10:00") gives -60 instead of 60. Fix that.
        checks: assert duration("09:00", "10:30") == 90
        solution: {"to_minutes(start) - to_minutes(end)": "to_minutes(end) - to_minutes(start)"}
      - name: pad
        prompt: In timesheet.py, show(65) should be "1:05", not "1:5".
        checks: assert show(65) == "1:05" and show(120) == "2:00"
        solution: {"% 60}": "% 60:02}"}
      - name: rate
        prompt: Overtime is paid double now. Update timesheet.py.
        checks: assert pay(41, 10) == 420
        solution: {"= 1.5": "= 2"}
      - name: negative
        prompt: Make pay in timesheet.py raise a ValueError when hours is negative.
        checks: assert raises(ValueError, pay, -1, 10) and pay(0, 10) == 0
        solution: {"    overtime = max": "    if hours < 0:\n        raise ValueError(hours)\n    overtime = max"}
  - name: playlist
    set: reported
    files:
      playlist.py: |
        class Playlist:
            def __init__(self, name):
                self.name = name
                self.songs = []
                self.position = 0

            def add(self, title, seconds):
                self.songs.append((title, seconds))

            def current(self):
                return self.songs[self.position][0]

            def skip(self):
                self.position += 1

            def tot(self):
                return sum(seconds for _, seconds in self.songs)

            def describe(self):
                return f"{self.name}: {len(self.songs)} songs, {self.tot()} s"
    keeps: |
      p = Playlist("mix"); p.add("a", 10); p.add("b", 20); p.skip()
      assert p.current() == "b" and p.describe() == "mix: 2 songs, 30 s"
    tasks:
      - name: wrap
        prompt: In playlist.py, skip should go back to the first song after the last one.
        checks: p.skip(); assert p.current() == "a"
        solution: {"self.position += 1": "self.position = (self.position + 1) % len(self.songs)"}
      - name: empty
        prompt: "playlist.py: current() throws IndexError on an empty playlist, return None instead"
        checks: assert Playlist("x").current() is None
        solution: {"[self.position][0]": "[self.position][0] if self.songs else None"}
      - name: len
        prompt: Add __len__ to Playlist so that len(playlist) is the number of songs.
        checks: assert len(p) == 2
        solution: {"    def skip": "    def __len__(self):\n        return len(self.songs)\n\n    def skip"}
      - name: rename
        prompt: In playlist.py, rename the method tot to total_seconds.
        checks: assert p.total_seconds() == 30 and not hasattr(p, "tot")
        solution: {"tot(": "total_seconds("}
