//! A file's test code: its tests, and the helpers and imports around them.

use std::collections::HashSet;

use super::code::{Shape, SourceCode, Span, excerpt};
use super::marks;
use super::marks::{Effect, Mark};
use super::paths::{Language, is_collected, is_test_file, may_have_inline_tests};
use super::role::Role;
use super::syntax::{Form, defined_name, form, function_body, statements};

/// Every test keeps a copy of the markers around it, so their number is bounded.
const MAX_MARKS: usize = 16;

pub struct Case {
    pub name: String,
    pub line: u32,
    pub span: Span,
    pub body: Span,
    /// The names of the groups around it.
    pub scope: Shape,
    /// All that those groups say, with their markers and tables.
    pub setting: Shape,
    /// All of it but its name.
    pub shape: Shape,
    pub marks: Vec<Mark>,
    /// False when the name of its file or class, or a second definition, hides it from a runner.
    pub is_collected: bool,
}

/// Test code that is not a test: a helper, a fixture, a constant, the rows of a loop around tests.
pub struct Helper {
    pub name: Option<usize>,
    pub span: Span,
    pub setting: Shape,
}

impl Helper {
    /// What it runs, if it is a function or a macro.
    pub fn body(&self, code: &SourceCode) -> Option<Span> {
        function_body(code, self.span.clone())
    }
}

/// A Rust item that exists for tests alone, in a file of other code.
pub struct Inline {
    pub span: Span,
    /// The module or `impl` that holds it.
    pub setting: Shape,
}

pub struct SourceOutline<'a> {
    pub path: &'a str,
    pub code: SourceCode<'a>,
    /// Whether all of the file is test code.
    pub is_whole: bool,
    pub cases: Vec<Case>,
    pub helpers: Vec<Helper>,
    pub imports: Vec<Span>,
    pub inline: Vec<Inline>,
    /// Each module or `impl` of other code, with the index of its closing bracket.
    pub containers: Vec<(Shape, usize)>,
}

#[derive(Clone, Default)]
struct Context {
    scope: Shape,
    setting: Shape,
    marks: Vec<Mark>,
    is_test_code: bool,
    is_hidden: bool,
}

impl<'a> SourceOutline<'a> {
    /// None for a language that is not known.
    pub fn new(path: &'a str, text: &'a str) -> Option<Self> {
        let code = SourceCode::new(path, text)?;
        let is_whole = is_test_file(path) || code.starts(Role::TestOnlyFile, 0);
        let marks = marks::on_file(&code);
        let setting = Shape::of(marks.iter().map(|mark| mark.shape));
        let context =
            Context { setting, marks, is_test_code: is_whole, is_hidden: !is_collected(path), ..Context::default() };
        let mut outline = Self {
            path,
            code,
            is_whole,
            cases: Vec::new(),
            helpers: Vec::new(),
            imports: Vec::new(),
            inline: Vec::new(),
            containers: Vec::new(),
        };
        if is_whole || may_have_inline_tests(path) {
            outline.read(outline.code.all(), context);
        }
        Some(outline)
    }

    pub fn is_test_code(&self, at: usize) -> bool {
        let next = self.inline.get(self.inline.partition_point(|inline| inline.span.end <= at));
        self.is_whole || next.is_some_and(|inline| inline.span.contains(&at))
    }

    /// The tokens that are not test code.
    pub fn product(&self) -> Vec<Span> {
        if self.is_whole {
            return Vec::new();
        }
        let starts = [0].into_iter().chain(self.inline.iter().map(|inline| inline.span.end));
        let ends = self.inline.iter().map(|inline| inline.span.start).chain([self.code.tokens.len()]);
        starts.zip(ends).map(|(start, end)| start..end).collect()
    }

    fn read(&mut self, block: Span, mut context: Context) {
        let all: Vec<_> =
            statements(&self.code, block).into_iter().map(|span| (form(&self.code, span.clone()), span)).collect();
        let others = all.iter().filter(|(form, _)| matches!(form, Form::Other));
        context.marks.extend(others.filter_map(|(_, span)| marks::on_sibling(&self.code, span.clone())));
        context.marks.truncate(MAX_MARKS);
        let shadowed = self.shadowed(&all);
        for (form, span) in all {
            let mut context = context.clone();
            context.is_hidden |= shadowed.contains(&span.start);
            let is_for_tests = || self.code.outer_capture(Role::TestOnly, span.clone()).is_some();
            if !context.is_test_code && (matches!(form, Form::Test { .. }) || is_for_tests()) {
                let end = span.end + usize::from(self.code.at(span.end) == ";");
                self.inline.push(Inline { span: span.start..end, setting: context.setting });
                context.is_test_code = true;
            }
            match form {
                Form::Test { name, body } => self.add_case(span, name, body, context),
                Form::Group { name, bodies } => self.add_group(span, name, bodies, context),
                _ if !context.is_test_code => {}
                Form::Import => self.imports.push(span),
                Form::Closer => {}
                Form::Other if self.code.solid(span.clone()).next().is_none() => {}
                Form::Other => {
                    self.helpers.push(Helper {
                        name: defined_name(&self.code, span.clone()),
                        span,
                        setting: context.setting,
                    });
                }
            }
        }
    }

    /// The starts of the definitions that a later one of the same name replaces.
    fn shadowed(&self, all: &[(Form, Span)]) -> HashSet<usize> {
        let mut later = HashSet::new();
        let is_replaced = |span: &&Span| {
            let name = self.code.outer_capture(Role::Replaces, (*span).clone());
            name.is_some_and(|name| !later.insert(self.code.source(name.span.clone())))
        };
        all.iter().rev().map(|(_, span)| span).filter(is_replaced).map(|span| span.start).collect()
    }

    fn add_case(&mut self, span: Span, name: usize, body: Option<Span>, context: Context) {
        let code = &self.code;
        let is_title_alone = body.is_none() && code.outer_capture(Role::Function, span.clone()).is_none();
        let body = body.unwrap_or(span.end..span.end);
        let own = marks::on_head(code, span.start..body.start);
        let is_pending = is_title_alone && own.iter().all(|mark| mark.effect != Effect::Skips);
        let mut marks = [context.marks, own, marks::in_body(code, body.clone())].concat();
        if is_pending {
            let text = code.excerpt(span.clone());
            marks.push(Mark { effect: Effect::Skips, line: code.line(name), text, shape: Shape::default() });
        }
        self.cases.push(Case {
            name: title(code, name),
            line: code.line(name),
            shape: code.shape(span.clone().filter(|&at| at != name)),
            span,
            body,
            scope: context.scope,
            setting: context.setting,
            marks,
            is_collected: !context.is_hidden,
        });
    }

    fn add_group(&mut self, span: Span, name: Option<usize>, bodies: Vec<Span>, mut context: Context) {
        let code = &self.code;
        let head = span.start..bodies.first().map_or(span.end, |body| body.start);
        let tail = bodies.last().map_or(span.end, |body| body.end)..span.end;
        if context.is_test_code && code.holds(&[Role::Table], head.clone()) {
            let span = head.start..name.unwrap_or(head.end);
            self.helpers.push(Helper { name: None, span, setting: context.setting });
        }
        context.marks.extend(marks::on_head(code, head.clone()));
        context.setting = Shape::of([context.setting, code.shape(head.chain(tail))]);
        if let Some(name) = name {
            context.scope = Shape::of([context.scope, code.shape([name])]);
            context.is_hidden |= code.starts(Role::Hidden, name);
        }
        for body in bodies {
            if !context.is_test_code {
                self.containers.push((context.setting, body.end));
            }
            self.read(body, context.clone());
        }
    }
}

/// Where a title is computed, a hole stands for the rest of it.
fn title(code: &SourceCode, at: usize) -> String {
    let quoted = code.at(at).strip_prefix('"').and_then(|title| title.strip_suffix('"'));
    let title = match quoted {
        Some(start) if code.at(at + 1) == "+" => format!("{start}${{…}}"),
        None if code.language == Language::Script => format!("${{{}}}", code.at(at)),
        _ => quoted.unwrap_or(code.at(at)).into(),
    };
    if title.contains('\n') { excerpt(&title) } else { title }
}
