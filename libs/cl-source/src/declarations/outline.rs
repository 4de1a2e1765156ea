//! Tells which builds differ only in numbers that a kernel could take as arguments.
//!
//! The compiler needs some numbers itself: those in an `#if`, a `#pragma`, an attribute, an array's size,
//! a `case` label or a pasted name, and in the macros and constants that those use. They belong to the outline.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::preprocess::Prelude;
use super::text::{Arena, Kind, Token, lex};
use crate::options::BuildOptions;

/// An expression is read only this far, so that a generated table takes linear time.
const LONGEST_RUN: usize = 256;

/// A build's text, as two hashes. They can be compared only within one process.
///
/// ```
/// use cl_source::declarations::Outline;
///
/// let source = "kernel void scale(global float* x) { local float tile[TILE]; x[0] *= FACTOR; }";
/// let [one, other, tiled] = ["-DFACTOR=2 -DTILE=8", "-DFACTOR=-0.5f -DTILE=8", "-DFACTOR=2 -DTILE=16"]
///     .map(|options| Outline::of(&[source], options).unwrap());
/// assert!(one.code == other.code && one.numbers != other.numbers);
/// assert!(one.code != tiled.code);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outline {
    /// The tokens and options, without the numbers that could be arguments.
    pub code: u64,
    /// The numbers that `code` leaves out.
    pub numbers: u64,
}

impl Outline {
    /// `texts` are a source and its headers. Gives `None` if a comment or a quote never ends.
    pub fn of(texts: &[&str], options: &str) -> Option<Self> {
        let (options, arena) = (BuildOptions::parse(options).ok()?, Arena::default());
        let Prelude { defines, undefines, .. } = Prelude::of(&options);
        let define = |it: &String| format!("#define {}\n", it.replacen('=', " ", 1));
        let defines = String::from_iter(defines.iter().map(define));
        let mut text = Text::default();
        for part in [&*defines].iter().chain(texts) {
            for line in lex(part, "", &arena).ok()? {
                text.add_line(line.directive().map(|(name, _)| name), line.tokens);
            }
        }
        let is_needed = text.needed_by_compiler();

        let (mut code, mut numbers) = (DefaultHasher::new(), DefaultHasher::new());
        let groups = options.groups();
        let others = groups.iter().filter(|group| !group.is_for_preprocessor());
        (Vec::from_iter(others.map(|group| group.written())), undefines).hash(&mut code);
        let is_free = |index: usize| {
            text.tokens.get(index).is_some_and(|it| it.kind == Kind::Number && !is_needed[index])
        };
        for (index, token) in text.tokens.iter().enumerate() {
            if is_free(index) {
                Option::<&str>::None.hash(&mut code);
                token.text.hash(&mut numbers);
            } else if token.text == "-" && is_free(index + 1) {
                // A negative number differs from a positive one only as a number.
                token.text.hash(&mut numbers);
            } else {
                Some(token.text).hash(&mut code);
            }
        }
        Some(Self { code: code.finish(), numbers: numbers.finish() })
    }
}

/// All tokens of a build. Each range is a run of them.
#[derive(Default)]
struct Text<'a> {
    tokens: Vec<Token<'a>>,
    /// The directives that the compiler computes.
    computed: Vec<Range<usize>>,
    macros: Vec<(&'a str, Range<usize>)>,
}

impl<'a> Text<'a> {
    fn add_line(&mut self, directive: Option<&str>, tokens: Vec<Token<'a>>) {
        let range = self.tokens.len()..self.tokens.len() + tokens.len();
        match (directive, tokens.get(2)) {
            (Some("if" | "elif" | "pragma"), _) => self.computed.push(range),
            (Some("define"), Some(name)) => {
                self.macros.push((name.text, range.start + 3..range.end))
            }
            _ => {}
        }
        // A semicolon keeps what is in a directive apart from the next line.
        let end = directive.map(|_| Token { kind: Kind::Symbol, text: ";", ..tokens[0] });
        self.tokens.extend(tokens.into_iter().chain(end));
    }

    fn word(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    /// For each token, whether the compiler needs its value.
    fn needed_by_compiler(&self) -> Vec<bool> {
        let (demanding, mut due) = (self.demanding_words(), self.computed.clone());
        let mut values = HashMap::<_, Vec<_>>::new();
        self.macros
            .iter()
            .for_each(|(name, body)| values.entry(*name).or_default().push(body.clone()));
        let mut index = 0;
        while let Some(token) = self.tokens.get(index) {
            index += 1;
            let (list, range) = match self.word(index) {
                _ if token.text == "case" => (&mut due, self.run(index, Some(":"))),
                "(" if demanding.contains(token.text) => (&mut due, self.run(index + 1, None)),
                "[" if self.is_declared(index - 1) => (&mut due, self.run(index, Some("="))),
                "=" if token.is_name() => {
                    (values.entry(token.text).or_default(), self.run(index + 1, Some(",")))
                }
                _ => continue,
            };
            // An assignment's value is read on, since it may hold a pasted name.
            if self.word(index) != "=" {
                index = range.end;
            }
            list.push(range);
        }

        let mut is_needed = vec![false; self.tokens.len()];
        while let Some(range) = due.pop() {
            for index in range {
                is_needed[index] = true;
                let before = |steps| self.word(index.wrapping_sub(steps));
                if before(1) != "defined" && [before(2), before(1)] != ["defined", "("] {
                    // The string of a `_Pragma` may name macros too.
                    let names =
                        self.word(index).split(|it: char| !it.is_alphanumeric() && it != '_');
                    due.extend(names.filter_map(|name| values.remove(name)).flatten());
                }
            }
        }
        is_needed
    }

    /// The words whose operands the compiler may need: its own operators, and the macros that have such a
    /// place in their bodies, themselves or through other macros.
    fn demanding_words(&self) -> HashSet<&'a str> {
        let mut due = vec!["##", "__attribute__", "__attribute", "_Pragma", "case"];
        let mut users = HashMap::<_, Vec<_>>::new();
        for (name, body) in &self.macros {
            body.clone().for_each(|index| users.entry(self.word(index)).or_default().push(*name));
            if body.clone().any(|index| self.word(index + 1) == "[" && self.is_declared(index)) {
                due.push(name);
            }
        }
        let mut demanding = HashSet::new();
        while let Some(name) = due.pop() {
            demanding.insert(name);
            due.extend(users.remove(name).unwrap_or_default());
        }
        demanding
    }

    /// Whether the token is a name that follows a type, as in `float tile`.
    fn is_declared(&self, index: usize) -> bool {
        let is_type = |it: &Token<'_>| it.is_name() && !matches!(it.text, "return" | "else" | "do");
        self.tokens[index].is_name() && self.tokens[..index].last().is_some_and(is_type)
    }

    /// The tokens from `start` until a semicolon or `end`, or until a bracket closes that was open before them.
    fn run(&self, start: usize, end: Option<&str>) -> Range<usize> {
        let mut depth = 0;
        let goes_on = |token: &&Token<'_>| {
            depth += token.nesting();
            depth >= 0 && token.text != ";" && (depth > 0 || end != Some(token.text))
        };
        start..start + self.tokens.iter().skip(start).take(LONGEST_RUN).take_while(goes_on).count()
    }
}

#[cfg(test)]
mod tests {
    use super::Outline;

    /// Whether the builds with 4 and with 16 in the place of each `@` differ only in numbers.
    fn could_be_argument(source: &str, options: &str) -> bool {
        let [one, other] = ["4", "16"].map(|number| {
            Outline::of(&[&source.replace('@', number)], &options.replace('@', number)).unwrap()
        });
        one.code == other.code && one.numbers != other.numbers
    }

    #[test]
    fn a_number_in_an_expression_could_be_an_argument() {
        for (source, options) in [
            ("x[i] *= @.5e-3f;", ""),
            ("return x[@];", ""),
            ("switch (x) { case 1: y = @; }", ""),
            ("#define AT(i) x[i]\ny = AT(@);", ""),
            ("float t[8] = { @ }; t[@] = 0;", ""),
            ("#define N @\nfor (i = 0; i < N; i++) x[N] = 0;", ""),
            ("#if defined(N) && defined N\nx = N;\n#endif", "-D N=@ -cl-mad-enable"),
            ("#ifndef N\n#endif\n#pragma unroll\nx = N;", "-DN=0x@u"),
            ("__attribute__((always_inline)) int f() { return @; }", ""),
        ] {
            assert!(could_be_argument(source, options), "{source}");
        }
        let [negative, positive] =
            ["x = -1e-05;", "x = 2; // Two"].map(|it| Outline::of(&[it], "").unwrap());
        assert_eq!(negative.code, positive.code);
    }

    #[test]
    fn a_number_in_a_name_or_one_that_the_compiler_needs_could_not() {
        for (source, options) in [
            ("kernel void sum_@() {}", ""),
            ("T x;", "-DT=float@"),
            ("x = 1; // @", ""),
            ("", "-cl-nv-maxrregcount=@"),
            ("local float tile[@];", ""),
            ("float a[2], b[2][N + 1];", "-DN=@"),
            ("#define M (2 * N)\nenum { K = M, L }; float t[K];", "-DN=@"),
            ("#if N > 8\n#endif", "-DN=@"),
            ("#pragma unroll N", "-DN=@"),
            ("#define SHARED(name, n) local float name[n]\nSHARED(t, N);", "-DN=@"),
            ("#define GROUP(n) __attribute__((reqd_work_group_size(n, 1, 1)))\nGROUP(N)", "-DN=@"),
            ("#define DO(x) _Pragma(#x)\n#define UNROLL(n) DO(unroll n)\nUNROLL(N)", "-DN=@"),
            ("_Pragma(\"unroll N\")", "-DN=@"),
            ("switch (x) { case N: break; }", "-DN=@"),
            ("switch (x) { case (@ + 1): break; }", ""),
            ("kernel __attribute__((reqd_work_group_size(N, 1, 1))) void k() {}", "-DN=@"),
            ("#define CAT(a, b) a##b\n#define LOAD(n) CAT(vload, n)\nx = LOAD(N)(0, p);", "-DN=@"),
        ] {
            assert!(!could_be_argument(source, options), "{source}");
        }
    }

    #[test]
    fn a_broken_text_does_not_panic() {
        assert_eq!(Outline::of(&["/* never ends"], ""), None);
        for source in ["#define", "#define A", "x =", "int x[", "__attribute__(", "#", "[ = ("] {
            assert!(Outline::of(&[source], "-D").is_some(), "{source}");
        }
    }
}
