# Calls, arithmetic, tables, sorting, strings and a parsing expression grammar.
(defn fib [n] (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))
(print (fib 31))

(var state 1)
(defn random [] (set state (% (+ (* state 1103) 12345) 1000003)))

(def counts @{})
(repeat 600000
  (def key (string "k" (% (random) 5000)))
  (put counts key (+ 1 (get counts key 0))))
(print (length counts) " " (get counts "k17"))

(def numbers (sort (seq [_ :range [0 120000]] (random))))
(print (numbers 60000) " " (sum (map |(% $ 7) (filter odd? numbers))))

(def text (string/join (map string numbers) ","))
(def grammar (peg/compile '(some (* (<- :d+) (? ",")))))
(repeat 12 (print (length (peg/match grammar text)) " " (length (string/replace-all "11" "x" text))))
