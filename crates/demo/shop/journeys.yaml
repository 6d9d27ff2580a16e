kind: channel
name: email
type: sandbox
description: Keeps the shop's email under Deliveries. Nothing is sent.
---
kind: subscription_group
name: newsletter
description: The monthly letter.
medium: email
---
kind: segment
name: regulars
description: Customers with three orders or more.
where: orders >= 3
---
kind: agent
name: reminder-writer
description: Writes the subject of a reminder about a cart.
tags: [journeys, copy]
instructions: Write a short email subject that reminds a customer of the product in their cart.
inputs: {product: required}
examples:
  - {input: {product: Trail Steel Mug}, output: {subject: Your Trail Steel Mug is still waiting}}
  - {input: {product: Firefly Headlamp}, output: {subject: "Still thinking about the Firefly Headlamp?"}}
output:
  fields:
    subject: {type: string, maxLength: 70}
fallback: {subject: Your cart is waiting}
guards: [{forbidden_words: [ultimate, revolutionary, cheap, guaranteed, act now], allowed_links: []}]
---
kind: journey
name: review-follow-up
description: An agent reads each review. The unhappy get an apology, and happy regulars our thanks.
state: live
entry: {type: event, event: reviewed}
reentry: {overlap: true}
steps:
  - {id: read, type: agent, agent: review-sentiment, input: {review: "{{ context.review }}"}, save_as: verdict}
  - {id: unhappy, type: decision, if: context.verdict.sentiment = negative, then: sorry, else: regular}
  - id: sorry
    type: message
    channel: email
    subject: We are sorry about your {{ context.product }}
    body: |
      Hi {{ ${first_name} | default: 'there' }},

      That is not how it should be. {{content_blocks.${returns-policy}}}
  - {id: note, type: profile_update, increment: {complaints: 1}, next: end}
  - {id: regular, type: decision, if: segment = regulars, else: end}
  - {id: next_morning, type: delay, for: 1d, at: "09:00"}
  - id: thanks
    type: message
    channel: email
    subject: "Thank you, {{ ${first_name} | default: 'friend' }}"
    body: We are glad that the {{ context.product }} suits you. Thank you for telling others.
---
kind: journey
name: cart-reminder
description: Tests an agent's subject against a fixed one, and both against sending nothing.
state: live
entry: {type: event, event: added_to_cart}
reentry: {after: 7d}
exit: {events: [purchase]}
conversions: [{event: purchase, within: 3d}]
steps:
  - id: subject_test
    type: experiment
    paths: [{name: Agent, share: 40, next: pause}, {name: Fixed text, share: 40, next: other_pause}]
    control: 20
  - {id: pause, type: delay, for: 2m}
  - {id: write, type: agent, agent: reminder-writer, input: {product: "{{ context.product }}"}, save_as: copy}
  - id: agent_reminder
    type: message
    channel: email
    subject: "{{ context.copy.subject }}"
    body: We have kept the {{ context.product }} in your cart.
    next: end
  - {id: other_pause, type: delay, for: 2m}
  - id: fixed_reminder
    type: message
    channel: email
    subject: You left something in your cart
    body: We have kept the {{ context.product }} in your cart.
---
kind: journey
name: spring-letter
description: A campaign that is ready to launch.
state: draft
entry: {type: schedule}
audience: groups contains newsletter
steps:
  - id: letter
    type: message
    channel: email
    group: newsletter
    subject: The hills are open
    body: |
      Hi {{ ${first_name} | default: 'there' }},

      {% catalog_selection_items products bargains %}For the first walk of the year:
      {% for item in items %}{{ item.name }}, ${{ item.price | money }}{% unless forloop.last %}; {% endunless %}{% endfor %}.
