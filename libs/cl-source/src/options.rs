//! The options of a build, such as `-D N=4 -I "my kernels"`.

use std::fmt;

/// Options in which the folder of an `-I` is missing or has an unquoted space.
#[derive(Clone, Debug, PartialEq)]
pub struct OptionsError(String);

impl fmt::Display for OptionsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for OptionsError {}

/// One word of the options. An `-I` and its folder count as one word.
#[derive(Debug, PartialEq)]
pub struct Word<'a> {
    /// The word as the user wrote it, with the space that follows.
    pub written: &'a str,
    /// The word without its quotes. For `-I` this is the folder alone.
    pub text: String,
    /// Whether the word is an `-I`.
    pub is_folder: bool,
}

impl Word<'_> {
    /// Whether the word is known to name no file or folder. `-I`, `-include` and any unknown option
    /// give `false`.
    pub fn is_self_contained(&self) -> bool {
        const STARTS: [&str; 9] = ["-D", "-U", "-O", "-W", "-w", "-g", "-cl-", "-nv-", "-fno-"];
        let is_value = !self.text.starts_with(['-', '@']);
        let is_known = STARTS.iter().any(|start| self.text.starts_with(start));
        !self.is_folder && (is_value || is_known && !self.text.starts_with("-Wp,"))
    }
}

/// An option with its value, such as `-D N=4` or `-mllvm -unroll-count=2`.
#[derive(Debug)]
pub struct Group<'a>(Vec<&'a Word<'a>>);

impl Group<'_> {
    /// The words as the user wrote them, with the space that follows.
    pub fn written(&self) -> String {
        self.0.iter().map(|word| word.written).collect()
    }

    /// Whether this is an `-I`.
    pub fn is_folder(&self) -> bool {
        self.0[0].is_folder
    }

    /// Whether this is one of the preprocessor's options, such as `-D`.
    pub fn is_for_preprocessor(&self) -> bool {
        self.is_folder() || self.starts_with("-D -U")
    }

    /// Whether OpenCL specifies the option, so that every driver takes it.
    pub fn is_standard(&self) -> bool {
        self.is_for_preprocessor()
            || ["-w", "-Werror", "-g"].contains(&&*self.0[0].text)
            || self.starts_with("-cl-") && !self.starts_with("-cl-nv- -cl-intel- -cl-arm- -cl-ext")
    }

    /// Whether the option is one of clang's that read or write files, or has a path in it. A vendor's
    /// option such as `-qcom-accelerate-16-bit` gives `false`.
    pub fn may_name_file(&self) -> bool {
        const WITH_FILES: &str = "@ -F -M -Wp, -Xclang -Xpreprocessor --include --imacros --sysroot \
            -c-isystem -dependency-file -fplugin -fpass-plugin -idirafter -iframework -imacros -include \
            -internal- -iprefix -iquote -isys -ivfsoverlay -iwithprefix -load -mlink- -resource-dir \
            -working-directory";
        let has_path = self.0.iter().any(|word| word.text.contains(['/', '\\']));
        self.is_folder()
            || self.starts_with(WITH_FILES)
            || self.0[0].text == "-o"
            || has_path && !self.is_for_preprocessor()
    }

    /// `starts` has spaces between its items.
    fn starts_with(&self, starts: &str) -> bool {
        starts.split(' ').any(|start| self.0[0].text.starts_with(start))
    }
}

/// The options of OpenCL and of clang's front end whose value, if not attached, is the next word.
const TAKE_VALUES: &str = "-D -F -I -MQ -MT -U -aux-triple -c-isystem -dependency-file \
    -fbracket-depth -fconstexpr-depth -fconstexpr-steps -fdiagnostics-format -ferror-limit \
    -fmacro-backtrace-limit -ftabstop -ftemplate-depth -fvisibility -idirafter -iframework -imacros \
    -include -include-pch -internal-isystem -iprefix -iquote -isysroot -isystem -ivfsoverlay \
    -iwithprefix -iwithprefixbefore -main-file-name -mfloat-abi -mlink-bitcode-file \
    -mlink-builtin-bitcode -mllvm -mrelocation-model -mthread-model -o -pic-level -resource-dir \
    -stack-protector -target-abi -target-cpu -target-feature -triple -tune-cpu -working-directory -x";

/// Whether the word after `option` is its value, as in `-D N=4`.
pub fn takes_value(option: &str) -> bool {
    TAKE_VALUES.split(' ').any(|known| known == option)
}

/// A string of options, split into words.
///
/// Each driver has its own rules for quotes. These rules take in what any driver accepts.
///
/// ```
/// use cl_source::options::BuildOptions;
///
/// let options = BuildOptions::parse(r#"-Ilib -D N=4 -I "my kernels""#)?;
/// assert!(options.include_folders().eq(["lib", "my kernels"]));
/// assert_eq!(options.without_folders(), "-D N=4");
/// # Ok::<(), cl_source::options::OptionsError>(())
/// ```
#[derive(Debug, Default)]
pub struct BuildOptions<'a> {
    /// The words, in the order in which they were written.
    pub words: Vec<Word<'a>>,
}

impl<'a> BuildOptions<'a> {
    /// Splits `options` into words.
    ///
    /// # Errors
    /// Fails if an `-I` has no folder, or if its folder has a space and no quotes.
    pub fn parse(options: &'a str) -> Result<Self, OptionsError> {
        let (mut words, mut rest) = (Vec::<Word<'_>>::new(), options.trim_ascii_start());
        while !rest.is_empty() {
            let start = rest;
            let mut text = take_word(&mut rest);
            if let Some(folder) =
                words.last().filter(|last| last.is_folder && !text.starts_with('-'))
            {
                return Err(OptionsError(format!(
                    "`{text}` follows `{}` in the options: quote a folder that has a space",
                    folder.written.trim_end()
                )));
            }
            let is_folder = text.starts_with("-I");
            if text == "-I" {
                if rest.is_empty() {
                    return Err(OptionsError("-I in the options needs a folder".into()));
                }
                text = take_word(&mut rest);
            } else if is_folder {
                text.drain(..2);
            }
            words.push(Word { written: &start[..start.len() - rest.len()], text, is_folder });
        }
        Ok(Self { words })
    }

    /// The folder of each `-I`, without quotes.
    pub fn include_folders(&self) -> impl Iterator<Item = &str> {
        self.words.iter().filter(|word| word.is_folder).map(|word| &*word.text)
    }

    /// The options as they were written, without any `-I`.
    pub fn without_folders(&self) -> String {
        let others = self.words.iter().filter(|word| !word.is_folder);
        String::from_iter(others.map(|word| word.written)).trim_ascii_end().to_owned()
    }

    /// Each option with the words that are its value.
    pub fn groups(&self) -> Vec<Group<'_>> {
        let mut groups = Vec::<Group<'_>>::new();
        let mut awaits_value = false;
        for word in &self.words {
            let is_value = awaits_value || !word.is_folder && !word.text.starts_with(['-', '@']);
            match groups.last_mut().filter(|_| is_value) {
                Some(Group(words)) => words.push(word),
                None => groups.push(Group(vec![word])),
            }
            awaits_value = !is_value && !word.is_folder && takes_value(&word.text);
        }
        groups
    }
}

/// Takes a word and the space after it. A quote that nothing closes is an ordinary character.
fn take_word(rest: &mut &str) -> String {
    let mut word = String::new();
    while rest.starts_with(|next: char| !next.is_ascii_whitespace()) {
        // The apostrophe in a folder such as `bob's` opens nothing.
        let takes_apostrophe = matches!(&*word, "" | "-I") || word.ends_with('=');
        let opens = rest.starts_with('"') || rest.starts_with('\'') && takes_apostrophe;
        match opens.then(|| take_quoted(rest)).flatten() {
            Some(quoted) => word += &quoted,
            None => word.extend(take_letter(rest)),
        }
    }
    *rest = rest.trim_ascii_start();
    word
}

fn take_quoted(rest: &mut &str) -> Option<String> {
    let ((quote, mut inside), mut quoted) = (rest.split_at(1), String::new());
    while !inside.starts_with(quote) {
        quoted.push(take_letter(&mut inside)?);
    }
    *rest = &inside[1..];
    Some(quoted)
}

/// A backslash escapes a space or a quote, except where it separates folders.
fn take_letter(rest: &mut &str) -> Option<char> {
    let is_escapable = |after: &&str| !cfg!(windows) && after.starts_with([' ', '"', '\'']);
    let mut letters = rest.strip_prefix('\\').filter(is_escapable).unwrap_or(rest).chars();
    let letter = letters.next();
    *rest = letters.as_str();
    letter
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_vendors_option_names_no_file_and_keeps_its_value() {
        let options =
            "-D A=1/2 -qcom-x -mllvm -unroll=2 -ze-opt 3 -I a -include b -s c/d.cl -cl-nv-y -w";
        let options = BuildOptions::parse(options).unwrap();
        let those = |is: fn(&Group<'_>) -> bool| {
            Vec::from_iter(options.groups().iter().filter(|it| is(it)).map(Group::written))
                .join("|")
        };
        assert_eq!(those(|it| it.may_name_file()), "-I a |-include b |-s c/d.cl ");
        assert_eq!(those(|it| it.is_standard()), "-D A=1/2 |-I a |-w");
        assert!(those(|_| true).contains("|-mllvm -unroll=2 |-ze-opt 3 |"));
    }

    #[test]
    fn folders_lose_their_quotes_and_every_word_stays_as_written() {
        let options = r#"-Ia -I  "b c" -DT="x -I y" -I'd e' -I bob's -I é/"f g" -I h\ i\j
            "-Ik l" -I "m\"n" -DC=' ' -DQ=" "#;
        let words = BuildOptions::parse(options).unwrap().words;
        let texts = |is_folder| {
            let chosen = words.iter().filter(|word| word.is_folder == is_folder);
            Vec::from_iter(chosen.map(|word| &word.text))
        };
        assert_eq!(texts(true), ["a", "b c", "d e", "bob's", "é/f g", r"h i\j", "k l", "m\"n"]);
        assert_eq!(texts(false), ["-DT=x -I y", "-DC= ", "-DQ=\""]);
        assert_eq!(String::from_iter(words.iter().map(|word| word.written)), options);
    }
}
