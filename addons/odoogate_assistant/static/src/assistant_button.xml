<?xml version="1.0" encoding="utf-8"?>
<templates>
    <t t-name="odoogate_assistant.AssistantButton">
        <button class="o_nav_entry" title="Ask the assistant" aria-label="Ask the assistant" t-on-click="openChat">
            <i class="fa fa-lg fa-magic" aria-hidden="true"/>
        </button>
    </t>
</templates>
