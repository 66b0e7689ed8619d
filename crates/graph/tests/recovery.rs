//! Recovery from a stripped program, checked against the symbols that it had.

use std::collections::HashMap;
use std::process::Command;
use std::sync::LazyLock;

use binary::{Elf, Location};
use graph::{Exit, Graph, Reduction, Targets};

struct Sample {
    graph: Graph,
    symbols: HashMap<String, u64>,
}

static SAMPLES: LazyLock<[Sample; 3]> =
    LazyLock::new(|| ["-fPIE -pie", "-fno-pie -no-pie", "-fno-plt -fcf-protection"].map(Sample::build));

impl Sample {
    fn build(flags: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("sample.c"), include_str!("sample.c")).unwrap();
        let script = format!("gcc -O2 {flags} sample.c -o named && strip named -o stripped");
        assert!(Command::new("sh").args(["-c", &script]).current_dir(&folder).status().unwrap().success());
        let [named, stripped] = ["named", "stripped"].map(|name| std::fs::read(folder.path().join(name)).unwrap());
        let symbols = Elf::parse(&named).unwrap().static_symbols().unwrap().into_iter().filter_map(|symbol| {
            let Location::Address(address) = symbol.definition? else { return None };
            Some((String::from_utf8_lossy(symbol.name).into_owned(), address))
        });
        Self { symbols: symbols.collect(), graph: Graph::recover(&Elf::parse(&stripped).unwrap()).unwrap() }
    }

    /// The first block that ends in a call, return or indirect jump.
    fn first_exit(&self, function: &str) -> usize {
        let code = &self.graph.code;
        Reduction::default().exits(code, code.block_at(self.symbols[function]).unwrap())[0]
    }
}

#[test]
fn functions_start_where_their_symbols_did() {
    for Sample { graph: Graph { code, .. }, symbols } in SAMPLES.iter() {
        for name in ["main", "only_called", "jumped_to", "gives_up", "_start"] {
            assert_eq!(code.functions[code.function_at(symbols[name]).unwrap()].start, symbols[name], "{name}");
        }
    }
}

#[test]
fn only_functions_whose_address_is_taken_are_entries() {
    for Sample { graph, symbols } in SAMPLES.iter() {
        let names = ["main", "in_a_table", "first_callback", "only_called", "jumped_to"];
        assert_eq!(names.map(|name| graph.code.is_entry(symbols[name])), [true, true, true, false, false]);
    }
}

#[test]
fn a_switch_has_a_label_for_each_case() {
    for sample in SAMPLES.iter() {
        let jump = sample.graph.code.blocks[sample.first_exit("chooses")];
        assert_eq!(jump.exit, Exit::JumpIndirect(Targets::Table));
        assert_eq!(sample.graph.code.labels_near(jump.last).len(), 5);
    }
}

#[test]
fn a_call_to_a_library_has_its_name() {
    for sample in SAMPLES.iter() {
        assert_eq!(sample.graph.code.import_of(sample.first_exit("prints")).unwrap().name, "puts");
    }
}

#[test]
fn nothing_returns_from_a_function_that_exits() {
    for sample in SAMPLES.iter() {
        let comes_back = |name| sample.graph.returning_calls().any(|call| call == sample.first_exit(name));
        assert_eq!(["prints", "calls_gives_up"].map(comes_back), [true, false]);
    }
}

#[test]
fn a_tail_call_hands_on_its_callers() {
    for sample in SAMPLES.iter() {
        let callers = sample.graph.callers(sample.symbols["jumped_to"]);
        let includes = |name| callers.include(&sample.graph, sample.first_exit(name));
        assert_eq!(["calls_jumper", "passes_first", "prints"].map(includes), [true, false, false]);
    }
}

#[test]
fn a_constant_callback_depends_on_the_caller() {
    for sample in SAMPLES.iter() {
        let Graph { code, callbacks, .. } = &sample.graph;
        let target = |context| callbacks.target(code, sample.first_exit("apply"), context);
        for (caller, callback) in [("passes_first", "first_callback"), ("passes_second", "second_callback")] {
            assert_eq!(target(callbacks.pass(code, sample.first_exit(caller), None)), Some(sample.symbols[callback]));
        }
        assert_eq!(target(None), None);
    }
}

#[test]
fn a_stored_graph_reads_back_whole_or_not_at_all() {
    let bytes = SAMPLES[0].graph.to_bytes();
    assert_eq!(Graph::from_bytes(&bytes).unwrap(), SAMPLES[0].graph);
    assert!(Graph::from_bytes(&bytes[..bytes.len() - 1]).is_err());
}
