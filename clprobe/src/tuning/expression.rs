//! Whole-number expressions in C's notation, which are read once and computed for millions of points.

use std::iter::Peekable;
use std::vec;

use anyhow::{Context, Result, bail, ensure};
use regex_lite::Regex;

/// The binary operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 7] = [
    &["||"],
    &["&&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// A longer expression could overflow the stack.
const MOST_TOKENS: usize = 500;

#[derive(Debug)]
pub enum Expression {
    Number(i64),
    /// The index of a variable.
    Variable(usize),
    Binary(&'static str, Box<[Expression; 2]>),
    Choice(Box<[Expression; 3]>),
}

struct Parser<'a> {
    tokens: Peekable<vec::IntoIter<&'a str>>,
    names: &'a [&'a str],
}

impl Expression {
    /// Reads expressions that have commas between them. `names` are those of the variables, of which
    /// a later one hides an earlier.
    pub fn list(text: &str, names: &[&str]) -> Result<Vec<Self>> {
        let token = Regex::new(r"\w+|\|\||&&|<<|>>|[=!<>]=|\S")?;
        let tokens = Vec::from_iter(token.find_iter(text).map(|it| it.as_str()));
        ensure!(tokens.len() <= MOST_TOKENS, "it has over {MOST_TOKENS} words and signs");
        let mut parser = Parser { tokens: tokens.into_iter().peekable(), names };
        let mut list = vec![parser.choice()?];
        while let Some(token) = parser.tokens.next() {
            ensure!(
                token == ",",
                "`{token}` is no operator here: write C, such as A*B<=256 && A!=2"
            );
            list.push(parser.choice()?);
        }
        Ok(list)
    }

    /// `None` for a division by zero or an overflow.
    pub fn value(&self, variables: &[i64]) -> Option<i64> {
        let (operator, [left, right]) = match self {
            Self::Number(number) => return Some(*number),
            Self::Variable(index) => return Some(variables[*index]),
            Self::Choice(parts) => {
                return parts[if parts[0].value(variables)? != 0 { 1 } else { 2 }].value(variables);
            }
            Self::Binary(operator, sides) => (*operator, &**sides),
        };
        let (left, right) = (left.value(variables)?, || right.value(variables));
        Some(match operator {
            "||" => (left != 0 || right()? != 0).into(),
            "&&" => (left != 0 && right()? != 0).into(),
            "==" => (left == right()?).into(),
            "!=" => (left != right()?).into(),
            "<" => (left < right()?).into(),
            "<=" => (left <= right()?).into(),
            ">" => (left > right()?).into(),
            ">=" => (left >= right()?).into(),
            "<<" => left.checked_mul(2i64.checked_pow(right()?.try_into().ok()?)?)?,
            ">>" => left.checked_shr(right()?.try_into().ok()?)?,
            "+" => left.checked_add(right()?)?,
            "-" => left.checked_sub(right()?)?,
            "*" => left.checked_mul(right()?)?,
            "/" => left.checked_div(right()?)?,
            _ => left.checked_rem(right()?)?,
        })
    }

    /// The indices of the variables that the expression uses.
    pub fn variables(&self) -> Vec<usize> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Variable(index) => vec![*index],
            Self::Binary(_, parts) => parts.iter().flat_map(Self::variables).collect(),
            Self::Choice(parts) => parts.iter().flat_map(Self::variables).collect(),
        }
    }
}

/// The value of a decimal, octal or hexadecimal literal of C, which may have a sign and a suffix.
pub fn whole_number(word: &str) -> Option<i64> {
    let (sign, word) = word.strip_prefix('-').map_or((1, word), |rest| (-1, rest));
    let word = word.to_ascii_lowercase();
    let (digits, radix) = match word.trim_end_matches(['u', 'l']) {
        digits if digits.starts_with("0x") => (&digits[2..], 16),
        digits => (digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    i64::from_str_radix(digits, radix).ok()?.checked_mul(sign)
}

impl Parser<'_> {
    fn choice(&mut self) -> Result<Expression> {
        let condition = self.binary(0)?;
        if self.tokens.next_if_eq(&"?").is_none() {
            return Ok(condition);
        }
        let chosen = self.choice()?;
        self.expect(":")?;
        Ok(Expression::Choice([condition, chosen, self.choice()?].into()))
    }

    fn binary(&mut self, level: usize) -> Result<Expression> {
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|it| self.tokens.next_if_eq(*it).is_some())
        {
            left = Expression::Binary(operator, [left, self.binary(level + 1)?].into());
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression> {
        let with_zero = |operator, operand| {
            Expression::Binary(operator, [Expression::Number(0), operand].into())
        };
        Ok(match self.tokens.next().context("it ends too early")? {
            "-" => with_zero("-", self.operand()?),
            "!" => with_zero("==", self.operand()?),
            "(" => {
                let inner = self.choice()?;
                self.expect(")").map(|()| inner)?
            }
            word => match (whole_number(word), self.names.iter().rposition(|name| *name == word)) {
                (Some(number), _) => Expression::Number(number),
                (_, Some(index)) => Expression::Variable(index),
                _ => bail!("`{word}` is no whole number, and none of {}", self.names.join(", ")),
            },
        })
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        self.tokens.next_if_eq(&token).map(drop).with_context(|| format!("a `{token}` is missing"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Vec<Option<i64>> {
        Expression::list(text, &["A", "B"]).unwrap().iter().map(|it| it.value(&[7, 0])).collect()
    }

    #[test]
    fn operators_bind_and_stop_as_in_c() {
        let all =
            values("1+2*3, A-2-1, (A+1)/4%3, -A<B==!B, B!=0 && A/B, B ? 1 : A<<2, A/B, 1<<63");
        assert_eq!(all, [Some(7), Some(4), Some(2), Some(1), Some(0), Some(28), None, None]);
    }

    #[test]
    fn numbers_are_read_as_in_c_and_the_last_namesake_counts() {
        let numbers = ["0", "010", "-0x1F", "64UL", "09", "1.5", "u"].map(whole_number);
        assert_eq!(numbers, [Some(0), Some(8), Some(-31), Some(64), None, None, None]);
        assert_eq!(Expression::list("L1", &["L1", "L1"]).unwrap()[0].variables(), [1]);
    }

    #[test]
    fn a_mistake_is_named() {
        let deep = "(".repeat(1000);
        for (text, words) in [
            ("A+", "too early"),
            ("C", "none of A, B"),
            ("(A", "`)`"),
            ("A=1", "`=`"),
            (&deep, "over 500"),
        ] {
            assert!(
                Expression::list(text, &["A", "B"]).unwrap_err().to_string().contains(words),
                "{text}"
            );
        }
    }
}
