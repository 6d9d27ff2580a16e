kind: tool
name: find-products
type: look_up_records
catalog: products
fields: [name, price, stock, details]
---
kind: tool
name: set-stock
description: Sets how many of a product are in stock.
type: update_record
catalog: products
fields: [stock]
supervised: true
---
kind: agent
name: help-desk
description: Answers questions about returns, delivery, repairs and care.
tags: [background]
brand: fernhollow
instructions: Search the shop's help, and answer in two sentences from what you find.
knowledge: [help]
limits: {steps: 4}
---
kind: agent
name: stock-keeper
description: Looks products up, and changes their stock once someone has approved.
tags: [background]
instructions: Find the product, then do what is asked about its stock.
tools: [find-products, set-stock]
limits: {steps: 5}
---
kind: agent
name: shop-assistant
description: Leads the help desk and the stock keeper. It needs a provider's model to do that well.
tags: [background]
instructions: Give questions about policies to the help desk, and those about products to the stock keeper.
team: [help-desk, stock-keeper]
limits: {steps: 5}
---
kind: trigger
name: sold-out
description: Set a product's stock to 0 to see it fire.
when: {type: record, catalog: products, on: changed, if: stock = 0}
agent: description-writer
objective: Write one sentence which says that the {{ record.name }} is sold out for now.
