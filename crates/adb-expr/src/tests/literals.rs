use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{World, check};
use crate::types::float;
use crate::{Expr, Heap, Template};

#[test]
fn ints_widen_and_round_toward_the_floor() {
    check("9223372036854775807 + 1", "9223372036854775808");
    check("-(-9223372036854775807 - 1)", "9223372036854775808");
    check("(-9223372036854775807 - 1) // -1", "9223372036854775808");
    check("-7 // 2, -7 % 2, 7 % -2", "(-4, 1, -1)");
    check("0xFFFF_FFFF_FFFF_FFFF_F >> 64, -1 >> 10**30, (-1) ** (10**30 + 1)", "(15, -1, -1)");
    check("10**400 / 10**399, 2 ** -1, True & True, True + True", "(10.0, 0.5, True, 2)");
    check("1 // 0", "ZeroDivisionError: division by zero");
}

#[test]
fn ints_and_floats_compare_exactly() {
    check("2**53 + 1 == 2.0**53, 2**53 + 1 > 2.0**53", "(False, True)");
    check("10**400 < 1e999, 1 == 1.0 == True == 1 + 0j", "(True, True)");
    check("10**400 + 0.5", "OverflowError: int too large to convert to float");
}

#[test]
fn floats_are_spelled_as_python_spells_them() {
    check("1e16, 1e15, 0.0001, 0.00001, -0.0", "(1e+16, 1000000000000000.0, 0.0001, 1e-05, -0.0)");
    check("2.0 ** -25, 5e-324, 1e999, 1e999 * 0", "(2.9802322387695312e-08, 5e-324, inf, nan)");
    check("1 // 0.1, -1 % 0.5, 1j * 1j, -2j", "(9.0, 0.0, (-1+0j), (-0-2j))");
}

#[test]
fn strings_are_rows_of_code_points() {
    check(r"'é\ud800東🙂'[1], len('é\ud800東🙂')", r"('\ud800', 4)");
    check(r"'é\ud800東🙂'[::-2], '\ufffd\udc00' r'\ud800'", r"('🙂\ud800', '�\udc00\\ud800')");
    check(r#""it's", 'a"\'', '\u200b\xa0\x7f', b"\xff'""#, r#"("it's", 'a"\'', '\u200b\xa0\x7f', b"\xff'")"#);
    check(r"'\U0001fae8\U0001fae9'", r"'🫨\U0001fae9'");
    check("'abc'[3]", "IndexError: string index out of range");
}

#[test]
fn containers_are_built_sliced_and_combined() {
    check("[0, 1, 2, 3, 4][-2:0:-2], (1,) * 2 + (), [*'ab', *{1: 2}]", "([3, 1], (1, 1), ['a', 'b', 1])");
    check("{1: 'a', 1.0: 'b', **{2: 3}} | {2: 4}", "{1: 'b', 2: 4}");
    check("{1, 2} ^ {2, 3}, {1} - {1}, {1} < {1, 2}", "({1, 3}, set(), True)");
    check("{1: 2, 3: 4} == {3: 4, 1: 2}, [1, 'a'] < [2, 0]", "(True, True)");
    check("{([],): 1}", "TypeError: unhashable type: 'list'");
    check("{'total': 1}['totl']", "KeyError: 'totl'. Did you mean: 'total'?");
}

#[test]
fn operands_that_are_not_needed_are_not_evaluated() {
    check("0 and x, 'a' or x, 1 if [0] else x, 2 < 1 < x", "(0, 'a', 1, False)");
    check("1 < 2 < x", "NameError: name 'x' is not defined");
}

#[test]
fn equal_values_may_or_may_not_be_one_object() {
    check("None is None, 1 is True, 256 is 256, [] is []", "(True, False, True, False)");
    check("257 is 257", "True [opaque]");
}

#[test]
fn percent_formats() {
    check("'%-4s|%05d|%+.2f|%#x|%r' % ('é', -42, 2.675, 255, 'a')", r#""é   |-0042|+2.67|0xff|'a'""#);
    check("'%(a)g %(b).3e %%' % {'a': 1e-5, 'b': 12345}", "'1e-05 1.234e+04 %'");
    check("'%s %s' % (1,)", "TypeError: not enough arguments for format string");
    check("'%d' % 'a'", "TypeError: %d format: a real number is required, not str");
}

#[test]
fn f_strings_convert_and_lay_out() {
    check(
        "f'{1234.5:>+12,.2f}|{\"é\"!a:*^8}|{255:#0{2 * 4}x}|{1 + 1 = }'",
        r#""   +1,234.50|*'\\xe9'*|0x0000ff|1 + 1 = 2""#,
    );
    check("f'{[]:5}'", "TypeError: unsupported format string passed to list.__format__");
}

#[test]
fn a_template_is_an_f_string_without_its_quotes() {
    let world = World::new().open();
    let render = |body| Template::parse(body).and_then(|it| it.render(&Heap::new(&world.trace), &world, Err));
    assert_eq!(render(r#"{ {'a': "$b"}.a } is {0.5:.0%}, {{'}} {'c'!r}'"#).unwrap(), "$b is 50%, {'} 'c''");
    assert_eq!(Template::parse("{$node}: {x:{$step}}").unwrap().names(), ["$node", "x", "$step"]);
    assert!(render("ab {1 && 2}").unwrap_err().to_string().ends_with("write `and` (column 7)"));
}

#[test]
fn dollar_names_are_names_outside_strings_only() {
    let expr = Expr::parse("$state['$a'] + len(x) + _state + x # it's $").unwrap();
    assert_eq!(expr.names(), ["$state", "x", "_state"]);
    check(r#"'$a\'$', """$"b""""#, r#"("$a'$", '$"b')"#);
    check("a$b", "SyntaxError: `$` must begin a name, as in $state (column 2)");
    check("a.$b", "SyntaxError: an attribute cannot begin with `$` (column 3)");
}

#[test]
fn what_cannot_be_evaluated_is_refused_by_name() {
    check("(x := 1)", "`:=` cannot be evaluated; write the expression without it");
    check("[x async for x in y]", "`async for` cannot be evaluated .. ");
    check("[1 for a in 'a' for b in c for c in a]", "SyntaxError: `c` is used before the `for` that sets it .. ");
    check("1 +", "SyntaxError: .. (column 4)");
    check(" ", "SyntaxError: an expression is missing");
}

#[test]
fn work_and_memory_are_capped() {
    for input in ["'x' * 10**12", "[0] * 10**10", "'%999999999999d' % 1", "'%.999999999999f' % 1"] {
        check(input, "this would build or compare over 512 MB .. ");
    }
    check("9**9**9", "this needs an int of over 1048576 bits .. ");
    check("1 << 10**20", "this needs an int of over 1048576 bits .. ");
    check("[] * 10**18, '' * 10**18", "([], '')");
}

#[test]
fn long_and_deep_expressions_are_refused() {
    for input in ["(".repeat(5000), "-".repeat(19_000) + "1", "1+".repeat(9000) + "1"] {
        check(&input, "the expression nests over 200 levels deep; simplify it");
    }
    check(&"1".repeat(20_001), "the expression is over 20000 bytes long; shorten it");
    let deepest = "[".repeat(200) + &"]".repeat(200);
    check(&deepest, &deepest);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_float_reads_back_from_its_repr(bits: u64) {
        let value = f64::from_bits(bits);
        prop_assume!(!value.is_nan());
        prop_assert_eq!(float::repr(value).parse::<f64>().unwrap().to_bits(), bits);
    }

    #[test]
    fn division_and_remainder_rebuild_the_dividend(left: i128, right: i64, shift in 0..127_u32) {
        prop_assume!(right != 0);
        let left = left >> shift;
        check(&format!("({left}) // ({right}) * ({right}) + ({left}) % ({right})"), &left.to_string());
    }
}
