firth_ir 1
module "released.c" pie
file 0 "released.c"

fn @main() -> i32 at 0:11:5 {
    extent from 0:11:5 to 0:24:1
b0:
    jump b1(1, 1, 48.0) at 0:14:14
b1(%0: i32 at 0:20:19, %1: i64 at 0:23:5, %2: f64 at 0:23:5):
    %3 = slt i32 %0, 5 at 0:14:23
    branch %3, b2, b6 at 0:14:23
b2:
    %4 = srem floating i32 %0, 3 at 0:15:19
    switch %4, b3, b4 [0] at 0:15:19
b3:
    %5 = atomic_add i32 @visits, 1 [align 4 sequential] at 0:7:5
    %6 = sext i64 %0 at 0:8:5
    %7 = mul nsw i64 %1, %6 at 0:8:5
    %8 = stof f64 %0 at 0:8:5
    %9 = fdiv f64 %2, %8 at 0:8:5
    jump b5(%7, %9) at 0:8:5
b4:
    %10 = atomic_add i32 @visits, 1 [align 4 sequential] at 0:7:5
    %11 = shl nsw i64 %1, 1 at 0:8:5
    %12 = fmul f64 %2, 0.5 at 0:8:5
    jump b5(%11, %12) at 0:8:5
b5(%13: i64 at 0:23:5, %14: f64 at 0:23:5):
    %15 = add nsw i32 %0, 1 at 0:14:29
    jump b1(%15, %13, %14) at 0:14:29
b6:
    %16 = load i32 @visits [align 4 sequential] at 0:23:5
    %17 = load i32 @visits [align 4 sequential] at 0:23:5
    %18 = and i32 %17, 1 at 0:23:5
    %19 = zext i64 %18 at 0:23:5
    %20 = shl i64 %19, 3 at 0:23:5
    %21 = ptradd i64 @names, %20 at 0:23:5
    %22 = load i64 %21 [align 8 tag 1:0] at 0:23:5
    %23 = load i8 %22 at 0:23:5
    %24 = ftos i32 %2 at 0:23:5
    %25 = sext i64 %24 at 0:23:5
    %26 = add nsw i64 %1, %25 at 0:23:5
    %27 = sext i64 %16 at 0:23:5
    %28 = add nsw i64 %26, %27 at 0:23:5
    %29 = sext i64 %23 at 0:23:5
    %30 = add nsw i64 %28, %29 at 0:23:5
    %31 = trunc i32 %30 at 0:23:5
    return %31 at 0:23:5
}

fn @scale internal at 0:5:20
data @visits internal align 4 at 0:2:20 size 4
data @names internal constant unaliased align 16 at 0:3:26 size 16 [0: @.Lconstant.0, 8: @.Lconstant.1]
data @.Lconstant.0 private constant size 5 "none\00"
data @.Lconstant.1 private constant size 4 "one\00"
