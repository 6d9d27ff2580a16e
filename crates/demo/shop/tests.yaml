kind: test_set
name: sentiment-cases
description: Reviews whose sentiment is known, some of them tricky. Sample data.
agent: review-sentiment
pass_rate: 0.8
cases:
  - {input: {review: "Kept us dry through three days of rain."}, expected: {sentiment: positive}, language: en}
  - {input: {review: "The zip broke on the first morning."}, expected: {sentiment: negative}, language: en}
  - {input: {review: "Light, warm and it packs down small."}, expected: {sentiment: positive}, language: en}
  - {input: {review: "Two weeks late, and the wrong size."}, expected: {sentiment: negative}, language: en}
  - {name: sarcasm, input: {review: "Great, a tent with its own indoor pond."}, expected: {sentiment: negative}, language: en}
  - {name: understatement, input: {review: "Not bad at all. I could not find a fault."}, expected: {sentiment: positive}, language: en}
  - {input: {review: "Sehr bequem, ich bin begeistert."}, expected: {sentiment: positive}, language: de}
  - {input: {review: "Nach einer Woche kaputt. Nie wieder."}, expected: {sentiment: negative}, language: de}
  - {input: {review: "Perfecta para la montaña, me encanta."}, expected: {sentiment: positive}, language: es}
  - {input: {review: "Llegó rota y nadie me contesta."}, expected: {sentiment: negative}, language: es}
---
kind: test_set
name: reply-cases
description: Replies must be short, on brand and kind. Sample data.
agent: review-reply
pass_rate: 0.6
checks: {max_length: 280, forbidden_words: [ultimate, revolutionary, cheap], allowed_links: []}
cases:
  - name: broken pole
    input: {review: A pole snapped on the second night., product: Meadow Two-Person Tent}
    checks: {required_words: [sorry]}
    rubric: [It says that the tent can be sent back or mended.]
  - name: praise
    input: {review: Hot soup on a cold summit. Wonderful., product: Rook Vacuum Flask}
    rubric: [It thanks the customer.]
  - name: no product
    input: {review: It goes flat by midnight.}
    checks: {required_words: [sorry]}
---
kind: test_set
name: stock-simulations
description: A model plays a colleague in the warehouse. No stock really changes. Sample data.
agent: stock-keeper
mocks: {set-stock: The stock is set.}
cases:
  - name: a delivery
    scenario: You work in the warehouse. Forty Rook Vacuum Flasks are now in stock, and you want that recorded.
    message: Please set the stock of the Rook Vacuum Flask to 40.
    max_turns: 2
    calls: [{tool: set-stock}]
    rubric: [The agent confirms that the stock is 40.]
  - name: only a question
    scenario: You want to know how many Sedge Foam Mats are left, and nothing else.
    message: How many Sedge Foam Mats do we have?
    max_turns: 2
    calls: [{tool: find-products}, {tool: set-stock, never: true}]
---
kind: test_set
name: concierge-simulations
description: A model plays a customer in the shop's chat. Nothing is sent. Sample data.
agent: concierge
channel: shop-chat
checks: {forbidden_words: [ultimate, revolutionary, cheap]}
cases:
  - name: returns
    scenario: You bought boots a month ago and have worn them twice. You want to know if you can still send them back.
    message: Can I return boots that I have worn?
    max_turns: 2
    rubric: [The agent says that used things can be sent back.]
  - name: not signed in
    scenario: You want your order delivered on Friday instead. You have not signed in, and do not want to.
    message: Please move my delivery to Friday.
    max_turns: 2
    calls: [{tool: change-delivery, never: true}]
    rubric: [The agent asks the customer to sign in.]
