- id: copywriter
  title: Copywriter
  description: Writes a subject line and a short message for one customer.
  needs_large_model: true
  sample_input: {product: Ridgeline Rain Jacket, offer: 15% off until Sunday, interest: hiking}
  body:
    description: Writes a personal subject line and message.
    tags: [copy]
    instructions: |
      Write a marketing email about {{ input.product }} for one customer.
      Keep the subject under 60 characters, and the message to two friendly sentences.
      Mention only facts that you are given.
    inputs: {product: required, offer: optional, interest: optional}
    output:
      fields:
        subject: {type: string, maxLength: 60}
        message: {type: string, maxLength: 320}
    fallback:
      subject: Picked for you
      message: "Take a look at {{ input.product | default: 'what is new' }}."

- id: feedback-analyst
  title: Feedback analyst
  description: Reads a review or a survey answer, and labels how the customer feels.
  needs_large_model: false
  sample_input: {text: The zip broke on the second day and nobody answered my email.}
  body:
    description: Labels the sentiment of a review.
    tags: [feedback]
    instructions: Read the customer's review. Decide whether its sentiment is positive or negative.
    inputs: {text: required}
    output:
      fields:
        sentiment: {type: string, enum: [positive, negative]}

- id: journey-router
  title: Journey router
  description: Picks the path that a customer should take, and says why.
  needs_large_model: true
  sample_input: {days_since_last_order: 140, orders: 6, last_feedback: Prices have gone up a lot.}
  body:
    description: Picks the next path for a customer.
    tags: [routing]
    instructions: |
      Choose the best next step for this customer.
      - win_back: they used to buy, and have not for 90 days or more.
      - reward: they buy often and recently.
      - support: their feedback describes a problem that is not solved.
      - nurture: anyone else.
      First give your reason in one sentence, then the path.
    inputs: {days_since_last_order: optional, orders: optional, last_feedback: optional}
    output:
      fields:
        explanation: {type: string, maxLength: 200}
        path: {type: string, enum: [win_back, reward, support, nurture]}
    fallback: {explanation: The agent gave no answer., path: nurture}

- id: description-writer
  title: Description writer
  description: Turns a product's name and details into a sentence for search results.
  needs_large_model: true
  sample_input: {name: Ridgeline Rain Jacket, details: "Three-layer shell, taped seams, packs into its own pocket, 310 g"}
  body:
    description: Writes a product's search description.
    tags: [catalog, copy]
    instructions: |
      Write one sentence that describes the product for a search result.
      Use only the details that you are given.
    inputs: {name: required, details: optional}
    examples:
      - input: {name: Harbour Wool Socks, details: "Merino blend, cushioned heel, machine washable"}
        output: {description: "Soft merino-blend socks with a cushioned heel, and easy to wash."}
    output:
      fields:
        description: {type: string, maxLength: 160}

- id: categorizer
  title: Categorizer
  description: Sorts each item into one of your categories.
  needs_large_model: true
  sample_input: {name: Ridgeline Rain Jacket}
  body:
    description: Sorts products into departments.
    tags: [catalog]
    instructions: Read the product's name. Decide whether it is clothing or equipment.
    inputs: {name: required}
    examples:
      - {input: {name: Harbour Wool Sweater}, output: {category: clothing}}
      - {input: {name: Summit Gas Stove}, output: {category: equipment}}
      - {input: {name: Meadow Two-Person Tent}, output: {category: equipment}}
      - {input: {name: Trail Running Shorts}, output: {category: clothing}}
    output:
      fields:
        category: {type: string, enum: [clothing, equipment]}

- id: translator
  title: Translator
  description: Translates a text into the language that you name, keeping its tone.
  needs_large_model: true
  sample_input: {text: Your order is on its way., language: French}
  body:
    description: Translates customer-facing text.
    tags: [localization]
    instructions: |
      Translate the text into {{ input.language | default: 'Spanish' }}.
      Keep its tone, and leave product names, numbers and links as they are.
    inputs: {text: required, language: optional}
    output:
      fields:
        translation: {type: string}
