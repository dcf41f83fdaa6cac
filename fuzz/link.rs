use adapbridge_app_shared::link::{Link, Setup, memory_needed};
use adapbridge_model::sampler::Registry;

/// As the page opens an address. The link that it then shares must stand for the same.
pub fn open(input: &[u8]) {
    let Ok(link) = Link::parse(&String::from_utf8_lossy(input)) else { return };
    // Only an address that names its view tells that view's keys from the experiment's.
    let link = Link::parse(&link.to_hash()).unwrap();
    assert_eq!(Link::parse(&link.to_hash()).as_ref(), Ok(&link));

    let (setup, registry) = (Setup::from_pairs(&link.experiment).0, Registry::standard());
    let plan = |setup: &Setup| setup.runs(&registry.samplers(), &["own.tsv".into()]);
    match plan(&setup) {
        Ok(runs) => {
            for run in &runs {
                drop((registry.validate(&run.experiment.sampler), memory_needed(&run.experiment)));
            }
            // As text, since a sampler's setting may be NaN.
            let shared = plan(&Setup::from_query(&setup.to_query()).unwrap()).unwrap();
            assert_eq!(format!("{shared:?}"), format!("{runs:?}"));
        }
        Err(error) => drop(error.to_string()),
    }
}
