use candor_bundle::method::{Metamodel, Method};

#[test]
fn methods_have_their_published_names() {
    let names = Vec::from_iter(Method::all(2).iter().map(Method::to_string));
    assert_eq!(
        names.join(" "),
        "base head-1 head-2 average vote sl dl dll slpc cascade mc-dropout temperature ets pts platt histogram isotonic assessor"
    );
    assert_eq!(
        Vec::from_iter(names.iter().map(|name| name.parse::<Method>().unwrap())),
        Method::all(2)
    );
    assert_eq!("SLpC".parse(), Ok(Method::Metamodel(Metamodel::Slpc)));
    assert!("head-0".parse::<Method>().is_err());
}
