; An object has a reference to another, and then sixteen words.
fn @allocate
fn @throw

fn @cons(%value: i64, %given: i64) -> i64 internal {
entry:
    %rest = reference i64 %given
    %raw = call @allocate() -> i64
    %cell = reference i64 %raw
    %field = ptradd i64 %cell, 8
    store %cell, %rest [align 8]
    store %field, %value [align 8]
    return %cell
}

fn @first(%given: i64) -> i64 internal {
entry:
    %cell = reference i64 %given
    %field = ptradd i64 %cell, 8
    %value = load i64 %field [align 8]
    return %value
}

; Builds a list, and sums it up with a collection at each step.
fn @list(%length: i64) -> i64 {
entry:
    jump build(%length, 0)
build(%n: i64, %head: i64):
    %raw = call @cons(%n: i64, %head: i64) -> i64
    %longer = reference i64 %raw
    %less = sub i64 %n, 1
    %more = ne i64 %less, 0
    branch %more, build(%less, %longer), sum(%longer, 0)
sum(%at: i64, %total: i64):
    %garbage = call @allocate() -> i64
    %value = call @first(%at: i64) -> i64
    %larger = add i64 %total, %value
    %loaded = load i64 %at [align 8]
    %next = reference i64 %loaded
    %goes_on = ne i64 %next, 0
    branch %goes_on, sum(%next, %larger), done
done:
    return %larger
}

; Only pointers into the object, and past its end, live across the collections.
fn @derived() -> i64 {
entry:
    %raw = call @allocate() -> i64
    %array = reference i64 %raw
    %start = ptradd i64 %array, 8
    %end = ptradd i64 %array, 136
    jump fill(%start, 0)
fill(%to: i64, %index: i64):
    %garbage = call @allocate() -> i64
    %square = mul i64 %index, %index
    store %to, %square [align 8]
    %further = ptradd i64 %to, 8
    %following = add i64 %index, 1
    %more = ne i64 %further, %end
    branch %more, fill(%further, %following), sum(%further, 0)
sum(%from: i64, %total: i64):
    %before = sub i64 %from, 8
    %tagged = or i64 %before, 1
    %waste = call @allocate() -> i64
    %plain = and i64 %tagged, -8
    %value = load i64 %plain [align 8]
    %larger = add i64 %total, %value
    %goes_on = ne i64 %before, %start
    branch %goes_on, sum(%before, %larger), done
done:
    return %larger
}

fn @caught() -> i64 {
entry:
    %raw = call @cons(7: i64, 0: i64) -> i64
    %cell = reference i64 %raw
    %call = call @throw() -> catch
    %exception = result i64 %call [0]
    %threw = ne i64 %exception, 0
    branch %threw, pad, returned
pad:
    %garbage = call @allocate() -> i64
    %value = call @first(%cell: i64) -> i64
    return %value
returned:
    return 0
}

; A reference in each of many frames, whose callees take their arguments off the stack.
fn @descend tail(%depth: i64, %a: i64, %b: i64, %c: i64, %d: i64, %e: i64, %f: i64, %g: i64, %h: i64, %i: i64) -> i64 noinline {
entry:
    %is_last = eq i64 %depth, 0
    branch %is_last, bottom, deeper
bottom:
    return %i
deeper:
    %raw = call @cons(%depth: i64, 0: i64) -> i64
    %cell = reference i64 %raw
    %less = sub i64 %depth, 1
    %below = call @descend tail(%less: i64, %i: i64, %a: i64, %b: i64, %c: i64, %d: i64, %e: i64, %f: i64, %g: i64, %h: i64) -> i64
    %own = call @first(%cell: i64) -> i64
    %total = add i64 %own, %below
    return %total
}

fn @nested(%depth: i64) -> i64 {
entry:
    %total = call @descend tail(%depth: i64, 0: i64, 0: i64, 0: i64, 0: i64, 0: i64, 0: i64, 0: i64, 0: i64, 0: i64) -> i64
    return %total
}

; The base of a derived pointer is itself a choice.
fn @chosen(%which: i64) -> i64 {
entry:
    %raw = call @cons(3: i64, 0: i64) -> i64
    %one = reference i64 %raw
    %other_raw = call @cons(4: i64, 0: i64) -> i64
    %other = reference i64 %other_raw
    %is_first = eq i64 %which, 0
    %one_field = ptradd i64 %one, 8
    %other_field = ptradd i64 %other, 8
    %field = select i64 %is_first, %one_field, %other_field
    jump wait(%field, 3)
wait(%place: i64, %turns: i64):
    %garbage = call @allocate() -> i64
    %back = ptradd i64 %place, -8
    %forth = ptradd i64 %place, 16
    %left = sub i64 %turns, 1
    %is_first_turn = eq i64 %turns, 3
    %moved = select i64 %is_first_turn, %forth, %back
    %more = ne i64 %left, 0
    branch %more, wait(%moved, %left), done
done:
    %value = load i64 %moved [align 8]
    return %value
}
