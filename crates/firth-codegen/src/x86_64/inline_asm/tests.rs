use super::parse::{Item, parse};
use crate::compiled::Label;
use crate::x86_64::isa::encode;

fn items(text: &str) -> Option<Vec<Item>> {
    let mut labels = 0..;
    parse(text, &[], &mut || Label(labels.next().unwrap()))
}

fn bytes(text: &str) -> Option<Vec<u8>> {
    let encoded = items(text)?.into_iter().map(|item| match item {
        Item::Inst(inst) => Some(encode(&inst)?.bytes().to_vec()),
        Item::Bytes(bytes) => Some(bytes),
        other => panic!("{other:?} has no bytes"),
    });
    Some(encoded.collect::<Option<Vec<_>>>()?.concat())
}

#[test]
fn common_instructions_are_assembled() {
    let cases: [(&str, &[u8]); 10] = [
        ("cpuid # comment; nop", &[0x0f, 0xa2]),
        ("rep; nop", &[0xf3, 0x90]),
        ("lock xaddl %eax, -4(%rdi,%rsi,8)", &[0xf0, 0x0f, 0xc1, 0x44, 0xf7, 0xfc]),
        ("bswap %r9", &[0x49, 0x0f, 0xc9]),
        ("movq %fs:0, %rax", &[0x64, 0x48, 0x8b, 0x04, 0x25, 0, 0, 0, 0]),
        ("movq %xmm1, %rax", &[0x66, 0x48, 0x0f, 0x7e, 0xc8]),
        ("movsbl %ah, %ecx\n\trep movsb", &[0x0f, 0xbe, 0xcc, 0xf3, 0xa4]),
        ("cmovnz %ecx, %eax; setc (%rdx)", &[0x0f, 0x45, 0xc1, 0x0f, 0x92, 0x02]),
        ("vpaddd %ymm2, %ymm1, %ymm0", &[0xc5, 0xf5, 0xfe, 0xc2]),
        (".byte 0x0f, 010 + 1; .short -2", &[0x0f, 9, 0xfe, 0xff]),
    ];
    for (text, expected) in cases {
        assert_eq!(bytes(text).as_deref(), Some(expected), "{text}");
    }
}

#[test]
fn what_is_doubtful_is_left_to_the_system() {
    let texts = [
        "add $1, (%rax)",
        "addl %rax, %rbx",
        "movl (%eax), %ebx",
        "movl 8(%rip), %eax",
        "movb %ah, %sil",
        "call printf",
        "jmp 1f",
        "1: jmp 2b",
        "name: nop",
        ".section .data",
        "mov (%rax), (%rbx)",
        "add $1*2, %eax",
        "fsin",
    ];
    for text in texts {
        assert_eq!(bytes(text), None, "{text}");
    }
}

#[test]
fn numeric_labels_mean_the_nearest_definition() {
    let items = items("1: jz 1f; jmp 1b; 1: jmp 1b").unwrap();
    let targets = items.iter().filter_map(|item| if let Item::Inst(inst) = item { inst.target_label() } else { None });
    assert_eq!(targets.collect::<Vec<_>>(), [1, 0, 1]);
    assert_eq!(items[3], Item::Label(Label(1)));
}
