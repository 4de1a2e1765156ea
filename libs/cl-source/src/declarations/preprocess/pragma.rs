//! What becomes of a `#pragma` or a `_Pragma`.

use super::expansion::{Expansion, expand_operands};
use super::macros::Macros;
use crate::declarations::text::{Kind, Result, Token, lex, spell};

/// Obeys a pragma, and gives the token that stands for it if it matters to what follows. Only `pack`
/// matters to a declaration, but a device's compiler needs them all.
pub fn obey<'a>(words: &[Token<'a>], macros: &mut Macros<'a>) -> Result<Option<Token<'a>>> {
    let Some((first, operands)) = words.split_first() else { return Ok(None) };
    let quoted = operands.get(1).map_or("", |name| name.text.trim_matches('"'));
    let operands = match first.text {
        "push_macro" | "pop_macro" => {
            if first.text == "push_macro" {
                macros.push(quoted)
            } else {
                macros.pop(quoted)
            };
            return Ok(None);
        }
        "pack" => spell(&expand_operands(macros, operands)?),
        _ if macros.device.is_none() => return Ok(None),
        // Macros are not expanded in the standard pragmas, whose words are often macros too.
        "OPENCL" | "STDC" => spell(operands),
        _ => spell(&expand_operands(macros, operands)?),
    };
    let (kind, text) = match macros.device {
        Some(_) => (Kind::Directive, format!("#pragma {} {operands}", first.text)),
        None => (Kind::Pack, format!("pack{operands}")),
    };
    Ok(Some(Token { kind, text: macros.arena.alloc_str(&text), ..*first }))
}

/// Reads the rest of `_Pragma("...")` after its first `word`, and obeys it.
pub fn obey_operator<'a>(
    word: Token<'a>,
    rest: &mut Expansion<'_, 'a>,
) -> Result<Option<Token<'a>>> {
    let ["(", quoted, ")"] =
        [rest.next()?, rest.next()?, rest.next()?].map(|token| token.map_or("", |it| it.text))
    else {
        return Err(word.problem("expected `_Pragma(\"...\")`"));
    };
    let inside = quoted.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or_default();
    let lines = lex(&inside.replace("\\\"", "\""), word.place.file, rest.macros.arena)?;
    let token = obey(lines.first().map_or(&[], |line| &line.tokens), rest.macros)?;
    Ok(token.map(|Token { kind, text, .. }| Token { kind, text, ..word }))
}
