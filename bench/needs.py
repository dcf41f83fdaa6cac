"""Checks the arguments of `scripts/bench`, and prints the words that decide what it sets up."""

from bench.options import parse

if __name__ == "__main__":
    options = parse()
    print(options.device, *options.measures, *(() if options.no_build else ("build",)))
