/** What the picker's routes take and give. server/picker/openapi.yaml describes each key. */

/** @typedef {{name: string, type: string, is_linked: boolean, is_shared: boolean, elements: number[]}} Field */
/** @typedef {{record: Record<string, unknown>, elements: number[], link: string | null, is_fetched: boolean}} Row */
/** @typedef {{kind: string, message: string, samples: string[], elements: number[], rows: number[]}} Doubt */
/** @typedef {{action: string, element?: number, name?: string, type?: string, part?: string, to?: string, place?: number}} Edit */

/**
 * @typedef {object} View
 * @property {string} draft
 * @property {string} url
 * @property {string} yaml
 * @property {boolean} browser
 * @property {string | null} link
 * @property {boolean} is_list
 * @property {Field[]} fields
 * @property {number} total
 * @property {Row[]} rows
 * @property {boolean} follows
 * @property {number[]} link_elements
 * @property {"address" | "click" | "scroll" | null} pagination
 * @property {string | null} next_url
 * @property {number[]} next_elements
 * @property {Doubt[]} doubts
 */

export {};
