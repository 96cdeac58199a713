//! The names that may be written by mistake for another: a variable in reach, another member of the same thing, or a
//! constant or function of a like name.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// How many names around a use are looked at, which keeps the time linear.
const REACH: usize = 200;
const MAX_VARIABLES: usize = 3;
const MAX_OTHERS: usize = 2;
/// In percent. Less alike names are told apart only by how near they stand.
const ALIKE: u8 = 50;

/// What a file's query has captured.
pub struct Captured<'a> {
    pub scopes: Vec<Range<usize>>,
    /// Each name, with where it comes into reach.
    pub variables: Vec<(Range<usize>, usize)>,
    pub uses: Vec<Range<usize>>,
    /// Each name, with the text of what it is a member of.
    pub members: Vec<(Range<usize>, &'a str)>,
}

pub struct Names<'a> {
    text: &'a str,
    /// By where they come into reach.
    variables: Vec<Variable<'a>>,
    /// The starts of the variables' definitions.
    definitions: BTreeSet<usize>,
    /// The owner of the member that starts there.
    owners: BTreeMap<usize, &'a str>,
    /// The names that are no variables, in order.
    families: BTreeMap<Family<'a>, Vec<Range<usize>>>,
    /// How each name is used anywhere in the file, which is all that is known of its type.
    usages: BTreeSet<(&'a str, Usage)>,
}

struct Variable<'a> {
    name: &'a str,
    reach: Range<usize>,
}

/// Names of which one might stand for another.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Family<'a> {
    owner: Option<&'a str>,
    is_called: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    Called,
    Indexed,
    Owner,
    Value,
}

impl Usage {
    fn of(text: &str, name: &Range<usize>) -> Self {
        let signs =
            [("(", Self::Called), ("[", Self::Indexed), (".", Self::Owner), ("?.", Self::Owner), ("->", Self::Owner)];
        signs.into_iter().find(|(sign, _)| text[name.end..].starts_with(sign)).map_or(Self::Value, |(_, usage)| usage)
    }
}

impl<'a> Names<'a> {
    pub fn new(text: &'a str, captured: Captured<'a>) -> Self {
        let Captured { scopes, variables, uses, members } = captured;
        let mut names = Self {
            text,
            definitions: variables.iter().map(|(name, _)| name.start).collect(),
            variables: in_scopes(text, variables, scopes),
            owners: members.iter().map(|(name, owner)| (name.start, *owner)).collect(),
            families: BTreeMap::new(),
            usages: BTreeSet::new(),
        };
        let mut all: Vec<_> = uses.into_iter().chain(members.into_iter().map(|(name, _)| name)).collect();
        names.usages = all.iter().map(|name| (&text[name.clone()], Usage::of(text, name))).collect();
        all.retain(|name| !names.is_variable(name));
        all.sort_by_key(|name| name.start);
        for name in all {
            names.families.entry(names.family(&name)).or_default().push(name);
        }
        names
    }

    /// Whether a variable of this name is in reach there.
    pub fn is_variable(&self, name: &Range<usize>) -> bool {
        !self.owners.contains_key(&name.start) && self.in_reach(name.start).any(|it| it == &self.text[name.clone()])
    }

    /// The likeliest first.
    pub fn others(&self, name: &Range<usize>) -> Vec<&'a str> {
        let (own, usage) = (&self.text[name.clone()], Usage::of(self.text, name));
        let is_ever = |name, usage| self.usages.contains(&(name, usage));
        let fits = |other: &&'a str| match usage {
            Usage::Value => is_ever(own, Usage::Indexed) || !is_ever(other, Usage::Indexed),
            _ => is_ever(other, usage),
        };
        if self.definitions.contains(&name.start) {
            return Vec::new();
        }
        if self.is_variable(name) {
            return likeliest(own, self.in_reach(name.start).filter(fits), 0, MAX_VARIABLES);
        }
        let (family, is_constant) = (self.family(name), |name: &str| name.starts_with(char::is_uppercase));
        let least = match family {
            Family { is_called: true, .. } => ALIKE,
            Family { owner: Some(_), .. } => 0,
            _ if is_constant(own) => ALIKE,
            // A module, most likely.
            _ => return Vec::new(),
        };
        let near = self.near(name, &family).filter(fits).filter(|other| is_constant(other) == is_constant(own));
        likeliest(own, near, least, MAX_OTHERS)
    }

    /// The nearest first.
    fn near(&self, name: &Range<usize>, family: &Family<'a>) -> impl Iterator<Item = &'a str> {
        let all = self.families.get(family).map_or(&[][..], Vec::as_slice);
        let at = all.partition_point(|other| other.start < name.start);
        let mut near = all[at.saturating_sub(REACH)..all.len().min(at + REACH)].to_vec();
        near.sort_by_key(|other| other.start.abs_diff(name.start));
        near.into_iter().map(|other| &self.text[other])
    }

    /// The latest first.
    fn in_reach(&self, at: usize) -> impl Iterator<Item = &'a str> {
        let earlier = &self.variables[..self.variables.partition_point(|it| it.reach.start <= at)];
        earlier.iter().rev().take(REACH).filter(move |it| it.reach.contains(&at)).map(|it| it.name)
    }

    fn family(&self, name: &Range<usize>) -> Family<'a> {
        Family { owner: self.owners.get(&name.start).copied(), is_called: Usage::of(self.text, name) == Usage::Called }
    }
}

/// A variable is in reach until the innermost scope around it ends. One outside all scopes is a name like any other.
fn in_scopes(
    text: &str,
    mut variables: Vec<(Range<usize>, usize)>,
    mut scopes: Vec<Range<usize>>,
) -> Vec<Variable<'_>> {
    variables.sort_by_key(|(name, _)| name.start);
    scopes.sort_by_key(|scope| (scope.start, Reverse(scope.end)));
    let (mut scopes, mut open, mut found) = (scopes.into_iter().peekable(), Vec::new(), Vec::new());
    for (name, from) in variables {
        open.extend(std::iter::from_fn(|| scopes.next_if(|scope| scope.start <= name.start)));
        while open.pop_if(|scope| scope.end <= name.start).is_some() {}
        found.extend(open.last().map(|scope| Variable { name: &text[name], reach: from..scope.end }));
    }
    found.sort_by_key(|variable| variable.reach.start);
    found
}

/// `near` has the nearest first.
fn likeliest<'a>(own: &str, near: impl Iterator<Item = &'a str>, least: u8, most: usize) -> Vec<&'a str> {
    let likeness = |other: &str| (100.0 * strsim::sorensen_dice(own, other)) as u8;
    let mut seen = BTreeSet::new();
    // A private field and its getter give the same.
    let is_same = |other: &str| other.trim_matches(['_', '#']) == own.trim_matches(['_', '#']);
    let others = near.filter(|other| !is_same(other) && seen.insert(*other));
    let mut others: Vec<_> = others.map(|other| (likeness(other), other)).filter(|it| it.0 >= least).collect();
    others.sort_by_key(|&(likeness, _)| Reverse(if likeness >= ALIKE { likeness } else { 0 }));
    others.into_iter().take(most).map(|(_, other)| other).collect()
}
