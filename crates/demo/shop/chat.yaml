kind: catalog
name: orders
description: What the first few customers have ordered. Sample data.
---
kind: tool
name: my-orders
description: Lists the customer's own orders.
type: look_up_records
catalog: orders
fields: [product, state, delivery_day]
owner: customer
---
kind: tool
name: change-delivery
description: Changes the day on which an order is delivered.
type: update_record
catalog: orders
fields: [delivery_day]
where: state != delivered
owner: customer
confirm: true
---
kind: agent
name: concierge
description: Chats with customers on the shop's page. It needs a provider's model to do that well.
tags: [chat]
brand: fernhollow
instructions: |
  You help the customers of Fernhollow, a shop for walking and camping gear.
  Answer in one or two short sentences of plain text, from what your tools tell you.
  Orders are only for customers who have signed in, with "Sign in" under the chat.
knowledge: [help]
---
kind: channel
name: shop-chat
type: web
description: The chat on the sample shop's page, /shop.html.
agent: concierge
origins: [https://shop.example]
title: Ask Fernhollow
color: "#2f5d46"
opening: Hello! I can track an order, move its delivery, or find you some gear.
suggestions: [Track my order, Change a delivery, Find me a tent]
codes_by: email
---
kind: workflow
name: track-order
purpose: Tell a customer where their order is.
verified: true
steps:
  - name: Look it up
    instructions: List the customer's orders. Say how the one that they ask about stands, and when it comes.
    tools: [my-orders]
---
kind: workflow
name: change-delivery
purpose: Move the delivery of an order to another day.
verified: true
attributes:
  reason:
    type: string
    description: Why they want another day, if they say so.
    values: [{value: away, description: nobody will be at home}, {value: sooner}, {value: other}]
steps:
  - name: Find the order
    instructions: List the customer's orders. If several are not yet delivered, ask which one they mean.
    tools: [my-orders]
  - name: Move it
    instructions: Ask for a day from Monday to Saturday, and change the delivery to it.
    tools: [change-delivery]
---
kind: workflow
name: find-product
purpose: Help someone choose a product.
steps:
  - name: Search
    instructions: Search the products for one word, such as tent. Suggest at most three that are in stock, with prices.
    tools: [find-products]
