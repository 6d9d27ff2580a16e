//! A schema reduced to what constrained decoding can express: closed objects, lists, plain values
//! and unions of them, with references followed.

use serde_json::{Map, Value};

/// OpenAI's limits, which also end a recursive schema.
const MAX_DEPTH: usize = 10;
const MAX_PARTS: usize = 5000;
/// How many `$ref`, `allOf` or `anyOf` steps may follow each other.
const MAX_HOPS: usize = 16;

/// Keywords that give a shape its form. The rest are rules on top of it.
const FORM: &[&str] = &[
    "type",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "enum",
    "const",
    "description",
    "title",
    "definitions",
];

type Keywords = Map<String, Value>;

#[derive(Default)]
pub(super) struct Shape {
    pub kind: Kind,
    pub nullable: bool,
    /// The allowed values other than null; empty for any.
    pub choices: Vec<Value>,
    pub description: String,
    /// Bounds, patterns and the like.
    pub rules: Keywords,
}

#[derive(Default)]
pub(super) enum Kind {
    #[default]
    Null,
    Plain(&'static str),
    List(Box<Shape>),
    Object(Vec<Property>),
    Union(Vec<Shape>),
}

pub(super) struct Property {
    pub name: String,
    pub optional: bool,
    pub shape: Shape,
}

impl Shape {
    /// `None` for a schema that is open-ended, recursive or too large, or whose root is no object.
    pub fn read(schema: &Value) -> Option<Self> {
        let shape = Reader { root: schema, parts: 0 }.shape(schema, 0, 0)?;
        matches!(shape.kind, Kind::Object(_)).then_some(Self { nullable: false, ..shape })
    }

    pub fn has_optional(&self) -> bool {
        match &self.kind {
            Kind::Null | Kind::Plain(_) => false,
            Kind::List(item) => item.has_optional(),
            Kind::Object(properties) => properties.iter().any(|p| p.optional || p.shape.has_optional()),
            Kind::Union(variants) => variants.iter().any(Self::has_optional),
        }
    }

    pub fn strip_padding(&self, value: &mut Value) {
        match (&self.kind, value) {
            (Kind::List(item), Value::Array(values)) => values.iter_mut().for_each(|v| item.strip_padding(v)),
            (Kind::Object(properties), Value::Object(values)) => {
                for Property { name, optional, shape } in properties {
                    match values.get_mut(name) {
                        Some(Value::Null) if *optional && !shape.nullable => drop(values.shift_remove(name)),
                        Some(value) => shape.strip_padding(value),
                        None => {}
                    }
                }
            }
            (Kind::Union(variants), value) => {
                if let Some(variant) = variants.iter().find(|variant| variant.fits_padded(value)) {
                    variant.strip_padding(value);
                }
            }
            _ => {}
        }
    }

    /// Tells which variant of a union the model chose.
    fn fits_padded(&self, value: &Value) -> bool {
        match (&self.kind, value) {
            (_, Value::Null) => self.nullable,
            (Kind::Plain("number"), Value::Number(_)) if self.choices.is_empty() => true,
            (Kind::Plain(name), _) if self.choices.is_empty() => type_of(value) == *name,
            (Kind::Plain(_), _) => self.choices.contains(value),
            (Kind::List(item), Value::Array(values)) => values.iter().all(|value| item.fits_padded(value)),
            (Kind::Object(properties), Value::Object(values)) => {
                let fits = |p: &Property, v: &Value| (p.optional && v.is_null()) || p.shape.fits_padded(v);
                properties.len() == values.len()
                    && properties.iter().all(|p| values.get(&p.name).is_some_and(|value| fits(p, value)))
            }
            (Kind::Union(variants), _) => variants.iter().any(|variant| variant.fits_padded(value)),
            _ => false,
        }
    }

    fn union(variants: Vec<Self>) -> Option<Self> {
        let nullable = variants.iter().any(|variant| variant.nullable);
        let mut variants: Vec<_> = variants.into_iter().filter(|v| !matches!(v.kind, Kind::Null)).collect();
        let shape = match variants.len() {
            0 if nullable => Self::default(),
            0 | 1 => variants.pop()?,
            _ => Self { kind: Kind::Union(variants), ..Self::default() },
        };
        Some(Self { nullable, ..shape })
    }
}

struct Reader<'a> {
    root: &'a Value,
    parts: usize,
}

impl Reader<'_> {
    fn shape(&mut self, schema: &Value, depth: usize, hops: usize) -> Option<Shape> {
        if depth > MAX_DEPTH {
            return None;
        }
        let mut keywords = Keywords::new();
        self.gather(schema, &mut keywords, hops)?;
        // Beside a form of its own, a union only adds a rule, such as "one of these two is required".
        let has_form =
            ["properties", "items", "enum", "const"].iter().any(|word| keywords.contains_key(*word));
        let union = ["anyOf", "oneOf"].into_iter().find(|word| !has_form && keywords.contains_key(*word));
        let description = keywords.shift_remove("description");
        let mut shape = match union.and_then(|word| keywords.shift_remove(word)) {
            Some(variants) => {
                keywords.retain(|word, _| !word.starts_with('$') && word != "definitions");
                let variants = variants.as_array()?.iter().map(|variant| {
                    self.shape(&serde_json::json!({"allOf": [variant, keywords]}), depth, hops + 2)
                });
                Shape::union(variants.collect::<Option<_>>()?)?
            }
            None => self.typed(&keywords, depth)?,
        };
        if let Some(Value::String(description)) = description {
            shape.description = description;
        }
        Some(shape)
    }

    /// Collects the keywords of a schema and of all that it refers to or extends. Where two clash
    /// the first stands, which can only widen what the provider allows.
    fn gather(&mut self, schema: &Value, into: &mut Keywords, hops: usize) -> Option<()> {
        self.parts += 1;
        if hops > MAX_HOPS || self.parts > MAX_PARTS {
            return None;
        }
        let keywords = schema.as_object()?;
        for (word, value) in keywords {
            match (word.as_str(), into.get_mut(word), value) {
                ("$ref" | "$defs" | "definitions" | "allOf", ..) => {}
                ("required", Some(Value::Array(names)), Value::Array(more)) => names.extend_from_slice(more),
                ("properties", Some(Value::Object(properties)), Value::Object(more)) => {
                    for (name, schema) in more {
                        let both =
                            properties.get(name).map(|first| serde_json::json!({"allOf": [first, schema]}));
                        properties.insert(name.clone(), both.unwrap_or_else(|| schema.clone()));
                    }
                }
                (_, Some(_), _) => {}
                (_, None, _) => drop(into.insert(word.clone(), value.clone())),
            }
        }
        if let Some(reference) = keywords.get("$ref") {
            self.gather(self.root.pointer(reference.as_str()?.strip_prefix('#')?)?, into, hops + 1)?;
        }
        let mut extended = keywords.get("allOf").and_then(Value::as_array).into_iter().flatten();
        extended.try_for_each(|part| self.gather(part, into, hops + 1))
    }

    fn typed(&mut self, keywords: &Keywords, depth: usize) -> Option<Shape> {
        let listed = keywords.get("enum").and_then(Value::as_array).map(Vec::as_slice);
        let listed = keywords.get("const").map(std::slice::from_ref).or(listed);
        let mut types: Vec<&str> = match (keywords.get("type"), listed) {
            (Some(Value::String(name)), _) => vec![name],
            (Some(names), _) => names.as_array()?.iter().filter_map(Value::as_str).collect(),
            (None, Some(listed)) => listed.iter().map(type_of).collect(),
            (None, None) if keywords.contains_key("properties") => vec!["object"],
            (None, None) if keywords.contains_key("items") => vec!["array"],
            (None, None) => return None,
        };
        types.sort_unstable();
        types.dedup();
        let is_rule = |word: &str| !FORM.contains(&word) && !word.starts_with('$');
        let rules: Keywords =
            keywords.iter().filter(|(w, _)| is_rule(w)).map(|(w, v)| (w.clone(), v.clone())).collect();

        let mut variants = Vec::new();
        for name in types {
            let is_of_type =
                |value: &&Value| type_of(value) == name || (name == "number" && value.is_number());
            let choices: Vec<_> = listed.into_iter().flatten().filter(is_of_type).cloned().collect();
            if listed.is_some() && choices.is_empty() {
                continue;
            }
            let kind = match name {
                "null" => {
                    variants.push(Shape { nullable: true, ..Shape::default() });
                    continue;
                }
                "object" | "array" if listed.is_some() => return None,
                "object" => self.object(keywords, depth)?,
                "array" if keywords.contains_key("prefixItems") => return None,
                "array" => Kind::List(Box::new(self.shape(keywords.get("items")?, depth + 1, 0)?)),
                _ => {
                    Kind::Plain(["string", "integer", "number", "boolean"].into_iter().find(|n| *n == name)?)
                }
            };
            variants.push(Shape { kind, choices, rules: rules.clone(), ..Shape::default() });
        }
        Shape::union(variants)
    }

    fn object(&mut self, keywords: &Keywords, depth: usize) -> Option<Kind> {
        let properties = keywords.get("properties")?.as_object()?;
        let required = keywords.get("required").and_then(Value::as_array).into_iter().flatten();
        let required: Vec<_> = required.filter_map(Value::as_str).collect();
        let wants_more =
            keywords.get("additionalProperties").map_or(properties.is_empty(), |more| more != false)
                || keywords.contains_key("patternProperties")
                || required.iter().any(|name| !properties.contains_key(*name));
        // A branch that brings properties of its own would find the object closed to them.
        let mut branches =
            ["anyOf", "oneOf", "then", "else", "dependentSchemas"].iter().filter_map(|w| keywords.get(*w));
        if wants_more || branches.any(may_add_properties) {
            return None;
        }
        let properties = properties.iter().map(|(name, schema)| {
            let shape = self.shape(schema, depth + 1, 0)?;
            Some(Property { name: name.clone(), optional: !required.contains(&name.as_str()), shape })
        });
        properties.collect::<Option<_>>().map(Kind::Object)
    }
}

fn may_add_properties(branch: &Value) -> bool {
    let text = branch.to_string();
    text.contains(r#""properties":"#) || text.contains(r#""$ref":"#)
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
