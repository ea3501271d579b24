firth_ir 1
module "sample.c" pic
file 0 "sample.c"
file 1 "odd \22name\22\0a.h"
asm ".globl marker"
constructor @count priority 101
destructor @count

fn @printf cold
data @format private constant section ".rodata.str" size 4 "%d\0a"
data @"per thread" hidden initial_exec align 8 at 1:3:5 size 8
data @table internal keep align 8 size 24 "\01" [8: @format plus -1, 16: @first minus @second size 4]
alias @tally = @count weak
label @first private
label @second private

fn @count(%arg0: i64 restrict, %arg1: i8 sext, ...) -> i32 noinline at 0:1:5 {
    extent from 0:1:20 to 0:9:1
    entry_count 12
    label @first
    label @second
    $s0 size 24 align 8
    #v0: f64
b0:
    statement at 0:2:3
    slot_begin [$s0]
    va_start $s0
    %0 = va_arg f64 $s0 [(f64)]
    %1 = fmul fast f64 %0, 1e-7
    write %1 [#v0]
    switch %arg1, b1(0) chance 0.75, b2 [1, 3 to 5] chance 0.125, b1(-1) [255] chance 0.125
b1(%2: i32 at 0:3:1):
    %3 = load i32 %arg0 [align 4 volatile acquire tag 3:9]
    %4 = sdiv exact i32 %3, %2
    %5 = add nsw nuw i32 %4, 0x10000000
    %6 = call @printf(@format: i64, ..., %5: i32) -> i32 cold
    %7 = udiv floating i32 %6, 7
    %8 = slt i32 %7, 10 at 0:4:9
    branch %8, b1(%5), b5
b2:
    %9 = load i64 @table
    indirect_jump %9, b3, b4
b3 label @first:
    %10 = asm 1, $s0 ["add %1, %0", "+r": i64, "m": void in_memory, clobbers "cc", labels 1, volatile]
    %11 = result i64 %10 [0]
    %12 = result i32 %10 [1]
    return %12
b4 label @second:
    %13 = splat f32x4 0x7fc00000
    %14 = shuffle f32x4 %13, <1.0, -0.0, 2.5, 0.0>, <0, 4, 1, 5>
    %15 = extract pinned f32 %14 [2]
    store $s0, %15
    store $s0, undef: i16
    jump b5
b5:
    %16 = call %arg0($s0: aggregate(size 16 align 8, 0: i64, 8: f64)) -> i64, f64
    %17 = result f64 %16 [1]
    return 0
}

fn @memory(%arg0: i64) -> i32 internal {
b0:
    %0 = store %arg0, 1: i32 after initial_memory
    %1 = store @table, 2 after initial_memory
    %2 = sync memory %0, %1
    jump b1(%2)
b1(%3: memory):
    %4 = load i32 %arg0 after %3
    %5 = eq i32 %4, 0
    branch %5, b1(%4), b2
b2:
    return %4 after %4
}

fn @plain(%arg0: stack_copy(size 32 align 16)) -> f80 {
    no_folding
    rounding_math
b0:
    %0 = const f80 [0x3fff8000000000000000]
    %1 = fadd f80 %0, %0
    return %1
}
