"""Checks the arguments of `scripts/bench`, and prints the words that decide what it sets up."""

from bench.options import parse

if __name__ == "__main__":
    options = parse()
    measures = ("page" if name == "lesson" else name for name in options.measures)
    print(options.device, *measures, *(() if options.no_build else ("build",)))
