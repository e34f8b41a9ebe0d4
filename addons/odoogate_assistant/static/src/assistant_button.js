import { Component } from "@odoo/owl";
import { registry } from "@web/core/registry";
import { useService } from "@web/core/utils/hooks";

export class AssistantButton extends Component {
    static template = "odoogate_assistant.AssistantButton";
    static props = {};

    setup() {
        this.action = useService("action");
        this.orm = useService("orm");
        this.store = useService("mail.store");
    }

    /** The saved record whose form is on the screen, if there is one. */
    get openRecord() {
        const controller = this.action.currentController;
        const id = controller?.props?.type === "form" && controller.currentState?.resId;
        return id ? [controller.props.resModel, id] : [];
    }

    async openChat() {
        const id = await this.orm.call("discuss.channel", "odoogate_open_chat", this.openRecord);
        const chat = await this.store.Thread.getOrFetch({ model: "discuss.channel", id });
        chat.open({ focus: true });
    }
}

registry
    .category("systray")
    .add("odoogate_assistant.button", { Component: AssistantButton }, { sequence: 30 });
