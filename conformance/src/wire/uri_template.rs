//! As much of RFC 6570 as it takes to fill a template with plain values.

/// The literal text before each expression, that expression's operator and variables, and the text after the last.
fn parse(template: &str) -> Option<(Vec<Expression<'_>>, &str)> {
    let (mut expressions, mut rest) = (Vec::new(), template);
    while let Some((before, after)) = rest.split_once('{') {
        let (inside, after) = after.split_once('}')?;
        let list = inside.strip_prefix(['+', '#', '.', '/', ';', '?', '&']).unwrap_or(inside);
        let variables = list.split(',').filter_map(|variable| variable.split(['*', ':']).next()).collect();
        expressions.push(Expression { before, operator: &inside[..inside.len() - list.len()], variables });
        rest = after;
    }
    Some((expressions, rest))
}

struct Expression<'a> {
    before: &'a str,
    operator: &'a str,
    variables: Vec<&'a str>,
}

/// `None` if a brace is not closed.
pub(crate) fn variables(template: &str) -> Option<Vec<&str>> {
    Some(parse(template)?.0.into_iter().flat_map(|expression| expression.variables).collect())
}

pub(crate) fn expand(template: &str, value_of: impl Fn(&str) -> String) -> Option<String> {
    let (expressions, end) = parse(template)?;
    let expanded = expressions.into_iter().map(|Expression { before, operator, variables }| {
        let (separator, is_named) = match operator {
            "?" | "&" => ("&", true),
            ";" => (";", true),
            "." | "/" => (operator, false),
            _ => (",", false),
        };
        let kept = if ["+", "#"].contains(&operator) { "-._~:/?#[]@!$&'()*+,;=" } else { "-._~" };
        let encode = |byte: u8| match byte.is_ascii_alphanumeric() || kept.as_bytes().contains(&byte) {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        };
        let values = variables.iter().map(|name| {
            let value: String = value_of(name).bytes().map(encode).collect();
            if is_named { format!("{name}={value}") } else { value }
        });
        format!("{before}{}{}", operator.trim_start_matches('+'), values.collect::<Vec<_>>().join(separator))
    });
    Some(expanded.collect::<String>() + end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operator_is_expanded() {
        let expanded = expand("a://{x}/{+x}{/y*}{?x,y:3}{#y}", |name| format!("{name}/1"));
        assert_eq!(expanded.unwrap(), "a://x%2F1/x/1/y%2F1?x=x%2F1&y=y%2F1#y/1");
        assert_eq!(variables("a://{x"), None);
    }
}
