//! The form as an address: `#/compare?data=booking&steps=200&alpha=1`.

use adapbridge_lab::experiment::ExperimentError;

use crate::form::Form;

const VIEW: &str = "#/compare";

/// Where any hash leads, since there is one view.
pub fn redirect(hash: &str) -> String {
    format!("{VIEW}{}", hash.find('?').map_or("", |start| &hash[start..]))
}

/// The form that a hash presets, if it has a query, and the first value that it could not take.
pub fn read(hash: &str) -> Option<(Form, Option<ExperimentError>)> {
    let mut pairs: Vec<_> = form_urlencoded::parse(hash.split_once('?')?.1.as_bytes()).collect();
    // A corpus brings defaults, which the other keys then override.
    pairs.sort_by_key(|(key, _)| key != "data");
    let mut form = Form::default();
    let errors: Vec<_> =
        pairs.iter().filter_map(|(key, value)| form.set(key, value).err()).collect();
    Some((form, errors.into_iter().next()))
}

pub fn write(form: &Form) -> String {
    let mut query = form_urlencoded::Serializer::new(String::new());
    query.extend_pairs(Form::FIELDS.map(|field| (field, form.get(field))));
    let settings = form.settings().filter_map(|line| line.split_once('='));
    query.extend_pairs(settings.map(|(key, value)| (key.trim(), value.trim())));
    format!("{VIEW}?{}", query.finish().replace("%2C", ","))
}
