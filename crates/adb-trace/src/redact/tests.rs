use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn redact(redactor: &mut Redactor, text: &str, prose: Prose) -> String {
    let studied = redactor.study(text.as_bytes(), prose).unwrap_or_else(|| text.into());
    String::from_utf8(redactor.mask(&studied).unwrap_or(studied)).unwrap()
}

/// Each line is a text with its secret between « and », which is all that must be masked.
fn check(prose: Prose, lines: &str) {
    for line in lines.lines().map(str::trim) {
        let expected = match line.split_once('«').zip(line.split_once('»')) {
            Some(((before, _), (_, after))) => format!("{before}[redacted:1]{after}"),
            None => line.into(),
        };
        let text = line.replace(['«', '»', '·'], "");
        assert_eq!(redact(&mut Redactor::new(&[], &[]).unwrap(), &text, prose), expected.replace('·', ""));
    }
}

fn knowing(secrets: &[&str]) -> Redactor {
    let mut redactor = Redactor::new(&[], &[]).unwrap();
    secrets.iter().for_each(|secret| redactor.learn(secret.as_bytes(), false));
    redactor
}

// A · breaks up each made-up key, so that scanners do not report this file.
#[test]
fn well_known_shapes() {
    check(
        Prose::Other,
        r"«sk-·proj-0a1b2c3d4e5f6g7h8i9j0k1l»
        use «sk-·ant-api03-0a1b2c3d4e5f6g7h8i9j» for it
        q=a%3D«gh·p_0a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5p6q7r»&b
        line\n«AK·IAABCDEFGHIJ234567».
        («xo·xb-1234567890-abcdefghij»)
        «lsv2·_pt_0a1b2c3d4e5f6g7h8i9j_0a1b2c»
        «ey·JhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl», it said
        postgres://admin:«p@ss!w0rd»@db.example:5432/shop
        redis://:«pw»@cache
        postgres://ann:«pa/ss+word»@db/shop
        https://«0a1b2c3d4e5f6g7h8i9j0k»@git.example/shop
        Bearer «0a1b2c3d4e5f6g7h8i9j»
        task-management-framework-for-agents
        https://example.com:8080/users/a@b
        postgres://{user}:{password}@host
        ASIA is large",
    );
}

#[test]
fn names_in_data() {
    check(
        Prose::Other,
        r#"{"api_key": "«abc def ghi»", "max_tokens": 512}
        "{\"password\": \"«hunter2»\"}"
        Settings(db_password='«hunter2»', user='ann')
        export WEATHER_API_KEY=«abcdefghij»
        password: «hunter22»
        host=db password=«Lettersonly» dbname=shop
        Server=db;Uid=ann;Pwd=«hunter22»;
        {"authorization": "approved", "token": "ORD-20240115"}
        Authorization: Basic «YW5uOmh1bnRlcjI=»
        https://api.example/v1?q=lamps&key=«0a1b2c3d4e»&page=2
        deploy --token «0a1b2c3d4e» --fast
        deploy --password=«abc»
        https://shop.example/?key=colour
        Enter your password: it is on the card
        connect(password=password, api_key=self.api_key)
        {"api_key": "SecretStr | None", "reset_password": "reset_node"}
        {"token": "Hello", "key": "item-0001"}"#,
    );
}

#[test]
fn names_in_source() {
    check(
        Prose::Source,
        r#"API_KEY = "«made up value»"
        password: str = '«hunter2»'
        client = Client(api_key=SecretStr("«made-up-value»"))
        os.environ["SEARCH_API_KEY"] = "«made-up-value»"
        key = os.getenv("SEARCH_API_KEY", "«made-up-value»")
        headers = {"Authorization": "Bearer «made-up-value»"}
        api_key = os.getenv("X") or "«made-up-value»"
        password = """«made-up-value»"""
        api_key: SecretStr = Field(default="«made-up-value»")
        connect(SecretStr("«made-up-value»"))
        # SEARCH_API_KEY=«0a1b2c3d4e5f»
        headers = {"Authorization": f"Bearer {key}"}
        client = Client(api_key=key2, password=os.environ["PASSWORD"])
        def log_in(password: str, secret: Base64Str = None): ...
        print("password: ", password, "done")
        answer = input("Password: ").strip("x")
        fields = ("password", "username")
        if token == "(" or key == "name": ..."#,
    );
}

#[test]
fn a_private_key_keeps_its_lines() {
    let body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\nBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\nMzEfYyjiWA4R4/M2bS1GB4t7NXp98C3S";
    let (begin, end) = ("-----BEGIN RSA PRIVATE ·KEY-----".replace('·', ""), "-----END RSA PRIVATE KEY-----");
    let mut redactor = knowing(&[]);
    let masked = redact(&mut redactor, &format!("{begin}\n{body}\n{end}\n"), Prose::Source);
    assert_eq!(masked, format!("{begin}\n[redacted:1]\n\n\n{end}\n"));
    let line = body.lines().nth(1).unwrap();
    assert_eq!(redact(&mut redactor, line, Prose::Other), "[redacted:1]");

    let literals = format!("\"{begin}\\n\"\n\"{}\\n\"\n\"{end}\"", body.replace('\n', "\\n\"\n\""));
    let masked = redact(&mut knowing(&[]), &literals, Prose::Source);
    assert_eq!(masked, format!("\"{begin}\\n\"\n\"[redacted:1]\n\n\\n\"\n\"{end}\""));
}

#[test]
fn known_secrets_are_numbered_as_they_appear_and_found_in_part() {
    let mut redactor =
        knowing(&["never-appears", "0123456789abcdefghijklmnop", "12345678", "a long pass phrase of words"]);
    let mut masked = |text| redact(&mut redactor, text, Prose::Other);
    assert_eq!(masked("x12345678y 1234567"), "x[redacted:1]y 1234567");
    assert_eq!(masked("…9abcdefghijklmno… abcdefghijklmno"), "…[redacted:2]… abcdefghijklmno");
    assert_eq!(masked("a long pass phrase of words; a pass phrase of words"), "[redacted:3]; a pass phrase of words");
}

#[test]
fn a_secret_is_found_however_it_is_escaped() {
    let mut redactor = knowing(&["p\\\"ä 'w0rd", "Scheme abcdef123"]);
    for spelling in [r#"p\\"ä \'w0rd"#, r#"p\\\"\u00e4 'w0rd"#, "p%5C%22%C3%A4+%27w0rd"] {
        assert_eq!(redact(&mut redactor, spelling, Prose::Other), "[redacted:1]");
    }
    assert_eq!(redact(&mut redactor, "Scheme, abcdef123", Prose::Other), "Scheme, [redacted:2]");
}

#[test]
fn a_value_that_anyone_would_guess_is_hidden_only_where_it_is_named() {
    let masked = redact(&mut knowing(&[]), "postgres://postgres:postgres@db", Prose::Other);
    assert_eq!(masked, "postgres://postgres:[redacted:1]@db");
}

#[test]
fn own_patterns_mask_their_group_and_spare_placeholders() {
    let mut redactor = Redactor::new(&["tax id".into()], &[r"\d+".into(), r"for (Dr \w+)".into()]).unwrap();
    let masked = redact(&mut redactor, "[redacted:7] for Dr No, taxId='x'", Prose::Other);
    assert_eq!(masked, "[redacted:7] for [redacted:1], taxId='[redacted:2]'");
}

#[test]
fn of_many_secrets_the_first_and_the_latest_are_remembered() {
    let secret = |number: u32| blake3::hash(&number.to_le_bytes()).to_hex().repeat(8);
    let mut redactor = knowing(&[]);
    for number in 0..3000 {
        redactor.hear(Sightings::default());
        redactor.learn(secret(number).as_bytes(), false);
    }
    let is_masked = |number| redactor.mask(secret(number).as_bytes()).is_some();
    assert_eq!([0, 200, 1500, 2800, 2999].map(is_masked), [true, true, false, true, true]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::with_cases(200) })]

    #[test]
    fn no_secret_survives_and_no_line_moves(
        secrets in prop::collection::vec("[abé]{4,12}\n?[abé]{4,20}", 1..5),
        gaps in prop::collection::vec("[abéè \n]{0,9}", 6),
    ) {
        let mut redactor = knowing(&secrets.iter().map(String::as_str).collect::<Vec<_>>());
        let text: String = secrets.iter().cycle().zip(&gaps).flat_map(|(secret, gap)| [&**gap, secret]).collect();
        let masked = redact(&mut redactor, &text, Prose::Other);
        prop_assert!(secrets.iter().all(|secret| !masked.contains(secret)), "{masked:?}");
        prop_assert_eq!(masked.matches('\n').count(), text.matches('\n').count());
    }
}
