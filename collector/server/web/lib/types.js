/** The parts of the API's answers that the app reads. /api/openapi.json has them in full. */

/**
 * @typedef {object} Report
 * @property {number} run
 * @property {"queued" | "running" | "interrupted" | "limited" | "completed"} status
 * @property {boolean} ok
 * @property {boolean} shrank
 * @property {boolean} withheld
 * @property {string | null} error
 * @property {string | null} began
 * @property {string | null} ended
 * @property {number} duration
 * @property {number} progress
 * @property {Record<"records" | "successful_pages" | "failed_pages" | "pending_pages", number>} stats
 * @property {{run: number, records: number} | null} baseline
 * @property {string[]} unmet
 * @property {Warning[]} warnings
 * @property {Record<string, number>} [failure_kinds]
 */

/**
 * @typedef {object} Warning
 * @property {string} message
 * @property {string | null} field
 * @property {string | null} sample
 * @property {string | null} url
 * @property {number} count
 */

/**
 * @typedef {object} Spider
 * @property {string} name
 * @property {string | null} description
 * @property {string | null} schedule a cron line
 * @property {string | null} zone
 * @property {string | null} next_run
 * @property {Report | null} last_run
 * @property {string | null} error
 * @property {number[]} trend the records of each kept run that has ended, oldest first
 */

export {};
