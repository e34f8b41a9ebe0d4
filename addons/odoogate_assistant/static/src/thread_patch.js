import { Thread } from "@mail/core/common/thread_model";
import { patch } from "@web/core/utils/patch";

patch(Thread.prototype, {
    /** Nobody would pick up. */
    get allowCalls() {
        const partner = this.correspondent?.partner_id;
        return super.allowCalls && !(partner && partner.id === this.store.odoogate_assistant_id);
    },
});
