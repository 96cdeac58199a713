//! One GraphQL operation, with its variables filled in. It has no fragments, directives or lists.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

pub struct Document {
    pub is_mutation: bool,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub alias: String,
    pub name: String,
    pub arguments: Value,
    pub fields: Vec<Field>,
}

pub fn document(text: &str, variables: &Value) -> Result<Document, String> {
    let mut parser = Parser { rest: text, variables, used: BTreeSet::new() };
    let is_mutation = parser.eat("mutation");
    if (is_mutation || parser.eat("query")) && !parser.peek().starts_with(['(', '{']) {
        parser.name()?;
    }
    let mut declared = BTreeSet::new();
    if parser.eat("(") {
        while !parser.eat(")") {
            parser.expect("$")?;
            let name = parser.name()?;
            parser.expect(":")?;
            parser.name()?;
            if parser.eat("!") && variables[name].is_null() {
                return Err(format!("the variable ${name} has no value"));
            }
            declared.insert(name);
        }
    }
    let fields = parser.selection()?;
    if let Some(name) = declared.symmetric_difference(&parser.used).next() {
        return Err(format!("the variable ${name} must be both declared and used"));
    }
    if parser.peek().is_empty() { Ok(Document { is_mutation, fields }) } else { Err(parser.unexpected()) }
}

struct Parser<'a> {
    rest: &'a str,
    variables: &'a Value,
    used: BTreeSet<&'a str>,
}

impl<'a> Parser<'a> {
    /// The next token, or nothing at the end.
    fn peek(&mut self) -> &'a str {
        self.rest = self.rest.trim_start_matches(|it: char| it.is_whitespace() || it == ',');
        let length = match self.rest.chars().next() {
            Some('"') => self.rest[1..].find('"').map_or(1, |end| end + 2),
            Some(first) if is_in_name(first) => self.rest.find(|it| !is_in_name(it)).unwrap_or(self.rest.len()),
            other => other.map_or(0, char::len_utf8),
        };
        &self.rest[..length]
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.rest = &self.rest[token.len()..];
        }
        is_next
    }

    fn unexpected(&mut self) -> String {
        format!("the query cannot be read at '{}'", self.peek())
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn name(&mut self) -> Result<&'a str, String> {
        let token = self.peek();
        if token.starts_with(is_in_name) { self.expect(token).map(|()| token) } else { Err(self.unexpected()) }
    }

    fn selection(&mut self) -> Result<Vec<Field>, String> {
        self.expect("{")?;
        let mut fields = Vec::new();
        while fields.is_empty() || !self.eat("}") {
            let alias = self.name()?;
            let name = if self.eat(":") { self.name()? } else { alias };
            let arguments = if self.eat("(") { self.pairs(")")? } else { Value::Null };
            let inner = if self.peek() == "{" { self.selection()? } else { Vec::new() };
            fields.push(Field { alias: alias.to_owned(), name: name.to_owned(), arguments, fields: inner });
        }
        Ok(fields)
    }

    fn pairs(&mut self, end: &str) -> Result<Value, String> {
        let mut pairs = Map::new();
        while !self.eat(end) {
            let name = self.name()?;
            self.expect(":")?;
            pairs.insert(name.to_owned(), self.value()?);
        }
        Ok(pairs.into())
    }

    fn value(&mut self) -> Result<Value, String> {
        if self.eat("{") {
            return self.pairs("}");
        }
        if self.eat("$") {
            let name = self.name()?;
            self.used.insert(name);
            return Ok(self.variables[name].clone());
        }
        let token = self.peek();
        match serde_json::from_str(token) {
            Ok(literal) => self.expect(token).map(|()| literal),
            Err(_) => self.name().map(Into::into),
        }
    }
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}
